"""Train on the labeler's hard labels first, and then fine-tune on the gold labels alone."""

from goldcross.labeling.methods import Method

VERSION = 1
METHOD = Method(schedule="staged", preference=20)
