"""Rows that are not independent: copies, the visits of one subject, and a series that drifts."""
