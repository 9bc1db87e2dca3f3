"""One cell in plain PyTorch: a DataLoader, fp32 and default Adam. Run by cell.py."""

import json
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from sklearn.metrics import roc_auc_score
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision.transforms import v2

folder, seed = Path(sys.argv[1]), int(sys.argv[2])
job = json.loads((folder / f"plain-{seed}.json").read_text())
recipe, steps = job["recipe"], job["recipe"]["min_steps"]
pixels = np.load(folder / "pixels.npy", mmap_mode="r")
device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(seed)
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


def main():
    weights = {"file": f"{job['weights']}/model.safetensors"}
    model = timm.create_model(
        job["student"],
        pretrained=True,
        pretrained_cfg_overlay=weights,
        num_classes=len(job["test"][1][0]),
    ).to(device)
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
    loading = {"num_workers": min(job["threads"], 8), "pin_memory": device == "cuda"}
    sampler = RandomSampler(train, num_samples=steps * batch_size)

    rate = recipe["learning_rate"]
    optimizer = torch.optim.Adam(model.parameters(), rate, weight_decay=recipe["weight_decay"])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    loss = torch.nn.BCEWithLogitsLoss()
    for images, targets in DataLoader(train, batch_size, sampler=sampler, **loading):
        optimizer.zero_grad()
        loss(model(images.to(device)), targets.to(device)).backward()
        optimizer.step()
        schedule.step()

    model.eval()
    with torch.no_grad():
        batches = DataLoader(test, recipe["batch_size"], **loading)
        logits = torch.cat([model(images.to(device)).cpu() for images, _ in batches])
    (folder / "metrics.json").write_text(json.dumps({"auc": roc_auc_score(test.targets, logits)}))


if __name__ == "__main__":
    main()
