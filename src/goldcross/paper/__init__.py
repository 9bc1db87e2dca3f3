"""The published study's numbers, and how a run compares with them. Nothing here imports torch."""
