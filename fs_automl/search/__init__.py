"""The one driver that runs every algorithm, on masks or on real numbers."""
