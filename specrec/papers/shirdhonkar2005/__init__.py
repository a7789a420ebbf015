"""Shirdhonkar and Jacobs (2005): non-negative lighting, its solvers, methods and experiments."""
