"""Airflow as reelsift runs it: in this process for `run`, as services for `up`."""
