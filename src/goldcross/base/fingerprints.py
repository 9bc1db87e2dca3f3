"""Short hashes that tell whether data or settings have changed."""

import hashlib
import json

import numpy as np


def canonical(content: object) -> str:
    """JSON that is the same for equal content, whatever the order of its keys."""
    return json.dumps(content, sort_keys=True, separators=(",", ":"))


def fingerprint(*parts: object) -> str:
    """A short hash of arrays and of anything that JSON can hold."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind != "U":
            total.update(canonical(part.shape).encode() + part.tobytes())
        else:
            total.update(
                canonical(part.tolist() if isinstance(part, np.ndarray) else part).encode()
            )
    return total.hexdigest()[:16]
