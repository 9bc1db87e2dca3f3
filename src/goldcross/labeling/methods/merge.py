"""Shuffle the gold labels and the labeler's hard labels together, and train on them as equals.

This is the paper's method, and the one that the verdict of `decide` is about.
"""

from goldcross.labeling.methods import Method

VERSION = 1
METHOD = Method(preference=50)
