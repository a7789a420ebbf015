"""Mending scans and rendering them. Arrays in, arrays out."""
