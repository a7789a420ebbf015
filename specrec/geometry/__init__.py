"""Normal maps, registration and pose. Arrays in, arrays out."""
