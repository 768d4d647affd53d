"""What can be known of a function when its threads run as the lanes of a warp."""
