"""The errors that staff are shown as a message, with no traceback."""


class UserError(Exception):
    """Something that the person at the keyboard can put right: a path, a file, a setting."""


class GraderError(Exception):
    """A fault of the grader or of its host. It is never charged to a student."""
