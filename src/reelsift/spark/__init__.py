"""Getting a Spark session: Java, memory, and local, Connect or cluster mode."""

MASTER_VARIABLE = "REELSIFT_SPARK_MASTER"
