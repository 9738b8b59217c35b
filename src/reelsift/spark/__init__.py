"""Spark itself: Java, memory, a session in any mode, and the batches that tasks get."""

MASTER_VARIABLE = "REELSIFT_SPARK_MASTER"
THIS_MACHINE = "local[*]"  # the master that reelsift sizes to the memory
