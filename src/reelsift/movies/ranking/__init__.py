"""From histories to lists: candidates, their features, the ranker, and how good a list is."""
