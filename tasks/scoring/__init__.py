"""What `evaluate` measures."""
