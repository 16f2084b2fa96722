"""The checks on params.yaml, which come before any work."""
