"""The two papers that specrec implements."""
