"""Algorithms x problems x seeds, at equal budgets on the same splits."""
