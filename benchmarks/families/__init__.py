"""Selectors for linear models and for boosted trees, side by side on unseen rows."""
