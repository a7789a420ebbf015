"""The experiments of both papers, on arrays."""
