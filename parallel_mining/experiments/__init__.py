"""Running pmine itself: batch jobs, scaling studies and checks of a cluster."""
