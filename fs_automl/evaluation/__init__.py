"""Nested scores, the verdict and the result."""
