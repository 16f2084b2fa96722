"""Second phases, trained on a frozen forecaster and chosen by module name.

Each module has a `Sampler`, built as (spec, fdm, **settings). It chooses a window's futures
jointly, where the forecaster alone would draw them one by one.
"""
