"""Beyond the paper: certificates for every point, and small dictionaries."""
