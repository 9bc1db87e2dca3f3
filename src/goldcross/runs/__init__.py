"""A whole run: its plan, its status, what the terminal shows, and the rounds of a search."""
