"""Forecasters, chosen by module name.

Each module has a `Network`, a `BaseForecaster`. A method with a second phase of its own also has a
`Sampler`, a `BaseSampler`.
"""
