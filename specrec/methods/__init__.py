"""What a recognition method provides, and the list of methods."""
