"""Optuna as the outer loop. `space`, `study` and `storage` suit any objective; the rest tunes a selector."""
