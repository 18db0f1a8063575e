"""Shows that the suites pass right code and fail wrong code."""
