"""What the defaults deliver on unseen rows."""
