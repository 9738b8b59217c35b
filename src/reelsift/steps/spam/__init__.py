"""The steps of the spam pipeline."""
