"""Readers of the forms in which users keep their baskets."""
