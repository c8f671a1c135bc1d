"""Selection with a stated share of false discoveries."""
