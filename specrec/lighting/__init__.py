"""Spherical harmonics, and the images of a surface under them."""
