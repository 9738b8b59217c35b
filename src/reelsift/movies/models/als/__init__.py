"""Alternating least squares: the loop, and the half-steps of each kind of model."""
