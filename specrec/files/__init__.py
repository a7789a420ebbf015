"""Reading photos, scans and weights, and writing files safely."""
