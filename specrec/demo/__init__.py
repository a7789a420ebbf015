"""The embedded datasets and the generator that renders them."""
