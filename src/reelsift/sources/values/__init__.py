"""One spelling for ids, ratings and times."""
