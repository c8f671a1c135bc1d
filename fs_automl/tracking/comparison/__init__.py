"""A comparison's tables, plots, report and MLflow runs. Only `runs` imports MLflow."""
