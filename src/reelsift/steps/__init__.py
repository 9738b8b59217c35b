"""One function per task: read from the run folder, call the logic, write back."""
