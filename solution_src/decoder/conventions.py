"""Where this course's layers differ from the published ones. The weights are changed to fit."""

GAIN_OFFSET = 0  # what the norm adds to its gain
ROPE_TURN = 1  # -1 if `rope` turns the other way
