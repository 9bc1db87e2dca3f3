"""Train on the labeler's hard labels first, and then fine-tune on the gold labels alone."""

from goldcross.labeling.methods import Method

METHOD = Method(schedule="staged", preference=20)
