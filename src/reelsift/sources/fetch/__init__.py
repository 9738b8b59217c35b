"""Get a copy of a source: by name, from a URL or from disk, and out of its zip."""
