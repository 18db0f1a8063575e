"""An instructor's own copy of the course: making it, adding to it and upgrading it."""
