"""Score a model: on the test folds, after the refit, and on rows that came since."""
