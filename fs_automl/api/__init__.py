"""The top-level functions. Each checks its input, runs a study and records it."""
