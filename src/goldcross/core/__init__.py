"""Algorithms that take arrays and return arrays. None reads a file or writes a log."""
