"""From vectors to lists, and how good a list is."""
