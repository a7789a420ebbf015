"""Ranking a gallery for photos, shared by the workflow and by `identify`."""
