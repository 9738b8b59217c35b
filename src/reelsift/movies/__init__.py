"""From ratings to stars and top-10 lists. Knows neither Airflow nor the workspace."""
