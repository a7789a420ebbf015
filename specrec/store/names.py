"""The names of stored files that the planner knows too, without loading HDF5."""

GALLERY = "gallery.json"
