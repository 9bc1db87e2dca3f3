"""Students, and how one cell trains."""
