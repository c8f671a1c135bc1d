"""Turns results into MLflow runs, models, plots and reports."""
