"""The results behind docs/papers.md, and the command that writes its tables."""
