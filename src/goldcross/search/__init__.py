"""Find the crossover while training only some cells of a grid."""
