"""The sheets that staff type in, and how they become facts."""
