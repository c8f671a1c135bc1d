"""Any scikit-learn estimator, refitted for each subset."""
