"""What a run may choose (`pipelines`) and what a deployment fixes (`deployment`)."""
