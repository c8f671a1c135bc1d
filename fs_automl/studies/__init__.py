"""Tuning, evaluation, comparison and statistics. They return plain results and know nothing of MLflow."""
