"""Recognition methods, one file each. Arrays in, arrays out."""
