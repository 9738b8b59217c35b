"""Great Expectations on Spark: run a suite, find the rows that break it, build Data Docs."""
