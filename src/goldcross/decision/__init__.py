"""Whether to use weak labels, and how, from the gold labels at hand. It never imports torch."""
