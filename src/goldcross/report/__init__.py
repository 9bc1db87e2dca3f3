"""Tables, figures and pages. Never imports torch."""
