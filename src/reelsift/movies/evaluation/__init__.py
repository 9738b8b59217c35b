"""Score a model: on the test ratings, after the refit, and on ratings that came since."""
