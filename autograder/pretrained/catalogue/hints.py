"""Hints for the mistakes that can be made in more than one task of this part."""

DROPOUT_IN_EVAL = """
    You drop values at random even in eval mode, so the same call gives different results. The
    functional dropout, and a dropout module made inside forward, do not know that the model is
    being evaluated. The module that __init__ has made does.
"""
WRONG_DROPOUT_RATE = """
    Your dropout drops another share of the values than the architecture asks for. The functional
    dropout has a default of its own, and a number that you type in cannot follow the settings.
"""
CHANGES_INPUT = """
    You change an argument in place, so the caller's next step gets different values. Methods that
    end in an underscore, += and assignments into a tensor all do this. Make a new tensor.
"""
BARE_SQUEEZE = """
    Your code goes wrong only when an axis has size 1, as in a batch of one row. A squeeze with no
    argument removes every such axis, so name the axis that you mean.
"""
SHARED_DROPOUT_MASK = """
    You use the same random draws more than once: in two places, for several tokens or rows, or in
    every call. Dropout decides anew for each number, each time that it is applied.
"""
