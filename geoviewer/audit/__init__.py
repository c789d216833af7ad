"""Residuals against recorded poses, and what they point to."""
