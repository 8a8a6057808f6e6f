"""Compiled loops: arrays in, arrays out. No MPI and no allocation."""
