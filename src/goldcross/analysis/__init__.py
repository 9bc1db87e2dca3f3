"""Turn the results of finished cells into gains and crossovers. Nothing here imports torch."""
