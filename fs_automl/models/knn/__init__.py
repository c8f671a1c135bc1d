"""The compiled k-nearest neighbours."""
