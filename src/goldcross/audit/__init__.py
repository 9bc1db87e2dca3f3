"""The audit: suspect labels, how far their list can be trusted, and each labeler's noise."""
