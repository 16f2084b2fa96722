"""Forecasters, chosen by module name.

Each module has a `Network`, built as (spec, fdm, **settings). It has `calibrate`, `loss`,
`noise_shape`, `condition`, `sample` and `centre`, as `MotionDiffusion` does.
"""
