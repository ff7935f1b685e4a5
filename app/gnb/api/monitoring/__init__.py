"""What a server says of itself: counts, metrics, drift and logs."""
