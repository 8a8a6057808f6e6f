"""Mined results: their segments, totals and look-ups."""
