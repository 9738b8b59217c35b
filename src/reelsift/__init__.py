"""Top-10 recommendations and a spam filter on Airflow, Great Expectations and Spark."""
