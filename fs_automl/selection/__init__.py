"""The scikit-learn selector: from a table and options to columns and a model."""
