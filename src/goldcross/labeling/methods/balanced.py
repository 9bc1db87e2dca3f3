"""Train on gold and hard weak labels together, with gold images in half of each batch.

A few gold labels then keep their influence, however many weak labels there are.
"""

from goldcross.labeling.methods import Method

VERSION = 1
METHOD = Method(schedule="balanced", preference=30)
