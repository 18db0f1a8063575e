"""Makes a grade: from a submission, through the suites, to a results object."""
