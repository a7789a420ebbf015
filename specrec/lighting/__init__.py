"""Spherical harmonics and lighting fits. Arrays in, arrays out."""
