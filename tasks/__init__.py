"""Airflow's view of the steps. Each imports its step as it runs, so that DAGs parse quickly."""
