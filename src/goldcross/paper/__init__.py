"""The published study: its figures, and how a run compares with them. Never imports torch."""
