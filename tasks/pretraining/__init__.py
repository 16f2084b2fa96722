"""Learning from motion capture through the simulator, before and beside real recordings."""
