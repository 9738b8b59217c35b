"""`reelsift serve`: the query routes in processes of their own, without Airflow."""
