"""The labelling page: its local server, its form as one file, and Label Studio's tasks."""
