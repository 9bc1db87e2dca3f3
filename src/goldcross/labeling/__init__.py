"""Labelers, and the weak labels that they give."""
