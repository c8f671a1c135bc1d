"""How often dependent rows are found, how often wrongly, and what the checks cost."""
