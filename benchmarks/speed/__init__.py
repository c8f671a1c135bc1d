"""Our speed as ratios to the peers', measured side by side in one run on one thread."""
