"""Fit the first stage fold by fold, by our solver or MLlib's, and learn the ranker."""
