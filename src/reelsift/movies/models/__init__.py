"""The models that are fitted to the interactions, one a module."""
