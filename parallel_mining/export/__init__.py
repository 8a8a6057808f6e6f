"""Writing results to files and tables."""
