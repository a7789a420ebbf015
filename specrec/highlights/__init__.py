"""The disk on the Gaussian sphere and its profile. Arrays in, arrays out."""
