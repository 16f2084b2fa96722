"""Pages and figures that show results."""
