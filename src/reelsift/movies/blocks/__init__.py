"""Ratings as arrays on the shared mount, and the Spark tasks that work on them."""
