"""Whether to use weak labels, and how, from the gold labels at hand. Never imports torch."""
