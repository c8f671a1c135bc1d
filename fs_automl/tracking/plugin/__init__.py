"""What MLflow itself calls: autologging, and the model evaluator."""
