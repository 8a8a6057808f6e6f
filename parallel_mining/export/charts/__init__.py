"""Charts, as Vega-Lite specifications in plain dictionaries."""
