"""Spark itself: Java, memory, a session in any mode, and the batches that tasks get."""

MASTER_VARIABLE = "REELSIFT_SPARK_MASTER"
