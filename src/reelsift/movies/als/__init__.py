"""Alternating least squares: our kernels, the loop that drives them, and MLlib's instead."""
