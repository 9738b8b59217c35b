"""From rows of text to blocks of ratings, on Spark: cast, describe, split and gather."""
