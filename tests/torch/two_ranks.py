"""A job for torchrun. It goes on from state.json, and stops after the given number of steps."""

import json
import sys
from pathlib import Path

import torch

import gpuprep

steps = int(sys.argv[1])
loader = gpuprep.Loader("spec.json", "in", batch_size=11, shuffle=True, device="cpu")
torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(360, len(loader.classes)))
if Path("state.json").exists():
    loader.load_state_dict(json.loads(Path("state.json").read_text()))


def batches():
    for epoch in range(loader.state_dict()["epoch"], 3):
        loader.set_epoch(epoch)
        yield from loader


seen = []
for _, batch in zip(range(steps), batches(), strict=False):
    torch.nn.functional.cross_entropy(model(batch.images.flatten(1)), batch.labels).backward()
    seen.append(batch)
torch.save((seen, loader.state_dict(), loader.bad), f"rank{torch.distributed.get_rank()}.pt")
torch.distributed.destroy_process_group()
