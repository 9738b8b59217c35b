"""Numba kernels, and running functions over blocks as Spark tasks."""
