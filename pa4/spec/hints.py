"""Hints for the mistakes that can be made in any task with tensors."""

HARD_CODED_DEVICE = """
    You ask for a GPU by name, and this machine has none. Take the device from the tensor that
    you were given, wherever you make a new tensor or move one.
"""
DROPOUT_IN_EVAL = """
    You drop values at random even in eval mode, so the same call gives different results. The
    functional dropout, and a dropout module made inside forward, do not know that the model is
    being evaluated. This task needs no dropout; if you keep it, make it obey the module's mode.
"""
LAYER_BUILT_IN_FORWARD = """
    You build a layer inside forward. It starts from random weights that the optimiser never
    sees, so it cannot learn. Use the layers that __init__ has made.
"""
DETACHED = """
    Your result depends on something that no gradient reaches, so training cannot improve it.
    Look for a step that leaves the graph: detach, .data, no_grad, NumPy, or a new tensor made
    from an old one.
"""
CHANGES_INPUT = """
    You change a tensor that you were given, so your caller's copy changes too. Look for a step in
    place: an operator such as +=, a method that ends in _, or an assignment to a slice.
"""
