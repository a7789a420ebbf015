"""Finding where a shape lies in a picture, and bringing the picture onto its grid."""
