"""Candidates, and the counters that weigh them."""
