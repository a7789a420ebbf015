"""Rates, intervals and tests: the only code that reads a query's label."""
