"""In practice: estimators, clustering and diagnosis."""
