"""What a dataset folder holds: sheets, layouts and checks."""
