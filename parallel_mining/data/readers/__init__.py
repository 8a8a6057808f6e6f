"""Readers of `LabelledRows`. A container (`lines`) feeds a form (`basket_text`); `sources` picks."""
