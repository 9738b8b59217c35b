"""The steps of the movie pipeline."""
