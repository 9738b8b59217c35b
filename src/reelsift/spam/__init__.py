"""From labelled messages to a spam filter. Knows neither Airflow nor the workspace."""
