"""Embed images as open_clip and timm document it, in batches from a DataLoader.

python embed.py OPEN_CLIP_FOLDER TIMM_FOLDER IMAGE_FOLDER VECTORS.npy
"""

import os
import sys
from pathlib import Path

import numpy as np
import open_clip
import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset


class Pictures(Dataset):
    def __init__(self, folder, *transforms):
        self.paths, self.transforms = sorted(Path(folder).iterdir()), transforms

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        picture = Image.open(self.paths[index]).convert("RGB")
        return [transform(picture) for transform in self.transforms]


if __name__ == "__main__":
    clip_folder, timm_folder, images, output = sys.argv[1:]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    clip, _, preprocess = open_clip.create_model_and_transforms(f"local-dir:{clip_folder}")
    vit = timm.create_model(f"local-dir:{timm_folder}", pretrained=True, img_size=224)
    clip, vit = clip.to(device).eval(), vit.to(device).eval()
    config = timm.data.resolve_model_data_config(vit) | {"input_size": 224}
    pictures = Pictures(images, preprocess, timm.data.create_transform(**config))
    # Without `fork`, each worker would import torch again and slow this baseline unfairly.
    start = "fork" if sys.platform == "linux" else None
    loading = {"num_workers": min(os.cpu_count(), 8), "multiprocessing_context": start}
    vectors = []
    with torch.no_grad(), torch.autocast("cuda", enabled=device == "cuda"):
        for for_clip, for_vit in DataLoader(pictures, 32, **loading):
            both = clip.encode_image(for_clip.to(device), normalize=True), vit(for_vit.to(device))
            vectors.append(torch.hstack(both).float().cpu())
    np.save(output, torch.cat(vectors))
