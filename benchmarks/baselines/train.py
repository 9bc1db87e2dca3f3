"""One cell in plain PyTorch: a DataLoader with workers, fp32 and default Adam.

With --tuned, it uses the channels-last layout, and bf16 where the hardware supports that.

python train.py JOB.json [--tuned]
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from sklearn.metrics import roc_auc_score
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision.transforms import v2

job_file, tuned = Path(sys.argv[1]), "--tuned" in sys.argv
job = json.loads(job_file.read_text())
recipe, pixels = job["recipe"], np.load(job["pixels"], mmap_mode="r")
device = "cuda" if torch.cuda.is_available() else "cpu"
if device == "cuda":
    native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
else:
    native_bf16 = (
        torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
layout = torch.channels_last if tuned else torch.contiguous_format
autocast = torch.autocast(device, torch.bfloat16, enabled=tuned and native_bf16)
torch.manual_seed(job["seed"])
torch.set_num_threads(job["threads"])


class Pictures(Dataset):
    def __init__(self, rows, targets, transform):
        self.rows, self.targets, self.transform = rows, torch.tensor(targets).float(), transform

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        image = torch.tensor(pixels[self.rows[index]]).permute(2, 0, 1).contiguous()
        return self.transform(image), self.targets[index]


def quarter_turns(image):
    return image.rot90(int(torch.randint(4, ())), (1, 2))


def on_device(images):
    return images.to(device, memory_format=layout, non_blocking=True)


def main():
    model = timm.create_model(
        job["student"].removesuffix(".untrained"),
        pretrained=bool(job["weights"]),
        pretrained_cfg_overlay={"file": f"{job['weights']}/model.safetensors"},
        num_classes=len(job["test"][1][0]),
    ).to(device, memory_format=layout)
    config, size = model.pretrained_cfg, pixels.shape[1]
    normalise = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(config["mean"], config["std"])]
    moves = {
        "hflip": v2.RandomHorizontalFlip(),
        "vflip": v2.RandomVerticalFlip(),
        "turn": quarter_turns,
        "shift": v2.RandomCrop(size, padding=size // 8, padding_mode="symmetric"),
    }
    train = Pictures(*job["train"], v2.Compose([*map(moves.get, recipe["augment"]), *normalise]))
    test = Pictures(*job["test"], v2.Compose(normalise))
    batch_size = min(recipe["batch_size"], len(train))
    steps = max(recipe["max_epochs"] * math.ceil(len(train) / batch_size), recipe["min_steps"])
    loading = {"num_workers": min(job["threads"], 8), "pin_memory": device == "cuda"}
    # Without `fork`, each worker would import torch again and slow this baseline unfairly.
    loading["multiprocessing_context"] = "fork" if sys.platform == "linux" else None
    sampler = RandomSampler(train, num_samples=steps * batch_size)

    rate = recipe["learning_rate"]
    optimizer = torch.optim.Adam(model.parameters(), rate, weight_decay=recipe["weight_decay"])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    criterion = torch.nn.BCEWithLogitsLoss()
    for images, targets in DataLoader(train, batch_size, sampler=sampler, **loading):
        optimizer.zero_grad()
        with autocast:
            loss = criterion(model(on_device(images)), targets.to(device, non_blocking=True))
        loss.backward()
        optimizer.step()
        schedule.step()

    model.eval()
    with torch.no_grad(), autocast:
        batches = DataLoader(test, recipe["batch_size"], **loading)
        logits = torch.cat([model(on_device(images)) for images, _ in batches]).float().cpu()
    result = {"auc": roc_auc_score(test.targets, logits), "steps": steps}
    job_file.with_name("baseline.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
