"""Decode and resize a folder of JPEGs in a Pillow loop.

python resize.py FOLDER SIZE PIXELS.npy
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

folder, size, output = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
files = sorted(folder.rglob("*.jpg"))
pixels = np.lib.format.open_memmap(output, "w+", np.uint8, (len(files), size, size, 3))
for row, file in enumerate(files):
    with Image.open(file) as picture:
        pixels[row] = picture.convert("RGB").resize((size, size), Image.Resampling.BICUBIC)
pixels.flush()
