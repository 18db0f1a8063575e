"""Hints for the mistakes that can be made in tasks of more than one part."""

RENORMALISED_MASK = """
    Hidden scores still take part in some step of your softmax, such as its maximum or its sum.
    A hidden score far above the real ones then leaves them nothing. Hide it before any step of
    the softmax.
"""
NO_ATTENTION_RETURNED = """
    You return the first result without the attention weights. Callers unpack two things, and the
    experiments draw the second. See the docstring's Returns.
"""
SWAPPED_RETURN = """
    You return the attention weights first. Callers unpack the pair in the order of the
    docstring's Returns, so they take your weights for the output.
"""
