"""Gradient-boosted trees, compiled, and the search for subsets that they make affordable."""
