"""Datasets, chosen by module name. Each module has a `Reader`, a subclass of `BaseReader`."""
