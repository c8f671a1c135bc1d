"""A batch of masks in, their scores out: a compiled KNN, and a general path for any estimator."""
