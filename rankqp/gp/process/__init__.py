"""Gaussian processes over the rows of a table: what the sources and the labels both use."""
