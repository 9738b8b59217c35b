"""Getting a Spark session: Java, memory, and local, Connect or cluster mode."""
