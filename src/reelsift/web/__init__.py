"""The pages and JSON routes that an Airflow plugin serves under /reelsift/."""
