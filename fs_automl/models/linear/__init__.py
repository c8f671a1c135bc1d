"""Ridge, logistic and multinomial regression: compiled cross-validation, and a search for best subsets."""
