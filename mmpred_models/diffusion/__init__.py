"""Diffusion: noise schedules, training objectives and samplers, apart from any network."""
