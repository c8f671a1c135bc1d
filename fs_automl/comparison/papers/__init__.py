"""The five papers' protocols and claims, as data over the comparison."""
