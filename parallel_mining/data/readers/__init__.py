"""Readers of `LabelledRows`. A container gives text or a `Sheet`, a form makes baskets of it; `sources` picks."""
