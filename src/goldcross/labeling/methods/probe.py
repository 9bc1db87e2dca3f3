"""Train no student, and score the linear probe of `relabel` itself on the test split.

This is a line of reference: it shows whether a student adds anything to the probe.
"""

from goldcross.labeling.methods import Method
from goldcross.labeling.methods.relabel import PROBE_LABELS

VERSION = 1
METHOD = Method(PROBE_LABELS)
