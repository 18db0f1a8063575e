"""Hints for the mistakes that can be made in more than one task."""

HARD_CODED_DEVICE = """
    You ask for a GPU by name, and this machine has none. Take the device from the tensor that
    you were given, wherever you make a new tensor or move one.
"""
RENORMALISED_MASK = """
    Hidden scores still take part in your softmax, as when you mask its result and make the rest
    sum to 1 again. A hidden score far above the real ones then leaves them nothing: for [1, 1, 40]
    with the last hidden, they should get 0.5 each. Hide it before any step of the softmax.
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
NO_ATTENTION_RETURNED = """
    You return the first result without the attention weights. Callers unpack two things, and the
    experiments draw the second. See the docstring's Returns.
"""
SWAPPED_RETURN = """
    You return the attention weights first. Callers unpack the pair in the order of the
    docstring's Returns, so they take your weights for the output.
"""
