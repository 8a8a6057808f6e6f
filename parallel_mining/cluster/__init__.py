"""Ranks, threads and memory. The only importer of mpi4py."""
