"""The handwritten digits that come with scikit-learn."""

import numpy as np

from goldcross.files import Location, Settings, write_arrays

CREDIT = (
    "E. Alpaydin and C. Kaynak, Optical Recognition of Handwritten Digits, "
    "UCI Machine Learning Repository (CC BY 4.0), as bundled with scikit-learn."
)
FILE = "digits.npz"
SETTINGS: Settings = {
    "size": 32,
    "augment": ["shift"],
    "labelers": {
        "siglip": {
            "model": "siglip",
            "templates": ['a photo of the number: "{}".'],
            "prompts": {str(digit): [str(digit)] for digit in range(10)},
        }
    },
}


def download(output: Location) -> None:
    from sklearn.datasets import load_digits  # Slow to import, and planning needs only the above.

    digits = load_digits()
    images = np.round(digits.images * (255 / 16)).astype(np.uint8)
    write_arrays(output, images=images, labels=digits.target)
