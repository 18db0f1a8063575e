"""Hints for the mistakes that can be made in more than one task of this part."""

BARE_SQUEEZE = """
    Your code loses an axis when the batch has one row. A squeeze with no argument removes every
    axis of size 1, so name the axis that you mean.
"""
CHANGES_INPUT = """
    You change an argument in place, so the caller's next step gets different values. Methods that
    end in an underscore, += and assignments into a tensor or list all do this. Make a new one.
"""
WEAK_FILL = """
    A hidden logit does not end up low enough. With some logits it comes out above the real ones,
    and then the padding gets probability. It must lose to any real one.
"""
UNSTABLE_SOFTMAX = """
    Your softmax overflows: in float32, exp of 90 is already infinite. Shifting a whole row by one
    amount changes no probability, so find a shift that keeps exp small, or use PyTorch's softmax.
"""
NAN_GRADIENTS = """
    Your gradients are NaN, so one training step would ruin the model.
    Look for a row in which everything is -inf, or for the logarithm of a probability that is 0.
"""
