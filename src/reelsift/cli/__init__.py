"""The `reelsift` command."""
