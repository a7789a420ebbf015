"""Osadchy, Jacobs and Ramamoorthi (2003): highlights as disks, its methods and experiments."""
