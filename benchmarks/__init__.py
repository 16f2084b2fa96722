"""Timings, as ratios within one run. Run each from the checkout with `python -m`."""
