"""What every layer needs: errors, files, logs, hardware and the catalog of models."""
