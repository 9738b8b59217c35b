"""A release's model: writing it, and asking it without Java."""
