"""A result as one page that needs no network, and as single plots."""
