"""Works out each total, or why it is held, from the course and the facts alone."""
