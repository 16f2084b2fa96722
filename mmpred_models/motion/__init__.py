"""What the motion diffusion forecasters share: the condition, the layers and the process."""
