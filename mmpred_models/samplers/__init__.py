"""Second phases that suit several forecasters. Each module has a `Sampler`, a `BaseSampler`."""
