"""Zero-shot scores as open_clip's documentation gets them, in batches from a DataLoader.

python label.py MODEL_FOLDER IMAGE_FOLDER SCORES.npy PROMPT...
"""

import os
import sys

import numpy as np
import open_clip
import torch
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

if __name__ == "__main__":
    folder, images, output, *prompts = sys.argv[1:]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model, _, preprocess = open_clip.create_model_and_transforms(f"local-dir:{folder}")
    model, tokenize = model.to(device).eval(), open_clip.get_tokenizer(f"local-dir:{folder}")
    # Without `fork`, each worker would import torch again and slow this baseline unfairly.
    start = "fork" if sys.platform == "linux" else None
    loading = {"num_workers": min(os.cpu_count(), 8), "multiprocessing_context": start}
    batches = DataLoader(ImageFolder(images, preprocess), 32, **loading)
    scores = []
    with torch.no_grad(), torch.autocast("cuda", enabled=device == "cuda"):
        texts = model.encode_text(tokenize(prompts).to(device), normalize=True)
        for batch, _ in batches:
            cosines = model.encode_image(batch.to(device), normalize=True) @ texts.T
            scores.append((model.logit_scale.exp() * cosines).softmax(dim=1).float().cpu())
    np.save(output, torch.cat(scores))
