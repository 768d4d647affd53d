"""Intel GPUs, through the user's Level Zero loader and driver."""
