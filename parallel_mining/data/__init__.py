"""Transactions: in memory, in a store, read from text or generated."""
