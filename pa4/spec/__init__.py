"""What a course is: its course file, its parts, their tasks and catalogues, and the starter."""
