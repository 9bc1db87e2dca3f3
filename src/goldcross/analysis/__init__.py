"""From finished cells to gains and crossovers. Never imports torch."""
