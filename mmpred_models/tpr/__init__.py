"""Time-domain Pose Refinement (TPR): a pose regressor, then a diffusion refiner (Eq. 5)."""
