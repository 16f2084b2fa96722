"""What every network shares: the skeleton, the shape of the data, transforms and layers."""
