"""The planner and the drivers, one file an algorithm."""
