"""Reading photos and scans, and the HDF5 store."""
