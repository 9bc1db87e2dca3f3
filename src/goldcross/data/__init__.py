"""Images, gold labels, splits and draws."""
