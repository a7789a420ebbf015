"""Which jobs a run needs, and which of them are due."""
