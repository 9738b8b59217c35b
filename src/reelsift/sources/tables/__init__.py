"""Find the table in a file, however it was saved, and stream it as columns of text."""
