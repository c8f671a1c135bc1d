"""Workers, on this machine or on a cluster."""
