"""Fit the signals stage by stage, by our solver or MLlib's, and learn their weights."""
