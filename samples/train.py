"""Trains ResNet-18 on a folder of class folders, and goes on from its checkpoint if there is one.

python samples/train.py images/
torchrun --nproc-per-node 8 samples/train.py images/
"""

import argparse
import os
from pathlib import Path

import torch
import torchvision

import gpuprep

parser = argparse.ArgumentParser()
parser.add_argument("images")
parser.add_argument("--epochs", type=int, default=90)
parser.add_argument("--batch-size", type=int, default=256)
parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
options = parser.parse_args()

device = "cuda" if torch.cuda.is_available() else "cpu"
if device == "cuda":
    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
if is_distributed := "RANK" in os.environ:
    torch.distributed.init_process_group("nccl" if device == "cuda" else "gloo")
is_first_rank = not is_distributed or torch.distributed.get_rank() == 0

# Each rank gets its own shard, and all get the same number of batches.
spec = Path(__file__).with_name("imagenet_train.json")
loader = gpuprep.Loader(
    spec, options.images, options.batch_size, shuffle=True, drop_last=True, device=device
)
network = torchvision.models.resnet18(num_classes=len(loader.classes)).to(device)
model = torch.nn.parallel.DistributedDataParallel(network) if is_distributed else network
optimizer = torch.optim.AdamW(model.parameters())

parts = {"network": network, "optimizer": optimizer, "loader": loader}
if options.checkpoint.exists():
    for name, state in torch.load(options.checkpoint, map_location=device).items():
        parts[name].load_state_dict(state)


def save() -> None:
    if is_first_rank:
        draft = options.checkpoint.with_suffix(".draft")
        torch.save({name: part.state_dict() for name, part in parts.items()}, draft)
        draft.replace(options.checkpoint)


for epoch in range(loader.state_dict()["epoch"], options.epochs):
    loader.set_epoch(epoch)
    for step, (images, labels) in enumerate(loader, 1):
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 1000 == 0:
            save()
        if is_first_rank and (step == 1 or step % 100 == 0):
            print(f"epoch {epoch}, step {step}: loss {loss.item():.3f}")
    save()

if is_distributed:
    torch.distributed.destroy_process_group()
