"""Downloading, unzipping, and reading files as people save them. Needs no Java."""
