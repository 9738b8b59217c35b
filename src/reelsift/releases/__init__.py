"""Immutable releases, and the one pointer that makes one of them live."""
