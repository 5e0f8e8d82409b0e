"""The loader under real PyTorch, torchrun and Lightning."""

import json
import os
import subprocess
import sys
from pathlib import Path

import lightning
import numpy as np
import pytest
import torch

import gpuprep

import harness
from harness import AUGMENT, ROOT, assert_same_batches, stream_of, write_spec

pytestmark = pytest.mark.filterwarnings("ignore::gpuprep.BadImageWarning")


def torchrun(script, *arguments):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    command = [*launcher, "--nproc-per-node=2", script, *map(str, arguments)]
    env = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_two_ranks(steps):
    torchrun(Path(__file__).with_name("two_ranks.py"), steps)
    return zip(
        *(torch.load(f"rank{rank}.pt", weights_only=False) for rank in range(2)), strict=True
    )


def test_two_ranks_share_an_uneven_dataset_and_continue_mid_epoch(dataset):
    """The shards hold 12 and 11 files, so that by themselves they would have 2 batches and 1."""
    write_spec(AUGMENT)
    before, states, bad = run_two_ranks(3)
    assert states[0] == states[1]
    assert (states[0]["epoch"], states[0]["batch"]) == (1, 1)
    assert {entry["path"] for entries in bad for entry in entries} == {"in/b/09.jpg"}
    Path("state.json").write_text(json.dumps(states[0]))
    after, _, _ = run_two_ranks(100)
    ranks = [first + second for first, second in zip(before, after, strict=True)]
    for rank, batches in enumerate(ranks):
        flags = ["--shuffle", "--batch-size", 11, "--epochs", 3, "--shard", f"{rank}/2"]
        assert_same_batches(batches, stream_of(AUGMENT, dataset, *flags))
    for epoch in range(3):
        rows = torch.cat(
            [batch.index[~batch.repeat] for batches in ranks for batch in batches[2 * epoch :][:2]]
        )
        assert sorted(rows.tolist()) == [index for index in range(23) if index != 9]


def test_the_sample_trains_and_resumes(dataset):
    flags = [dataset, "--batch-size", 5, "--epochs"]
    assert "epoch 0, step 1: loss" in torchrun(ROOT / "samples/train.py", *flags, 1)
    command = [sys.executable, ROOT / "samples/train.py", *map(str, flags), "2"]
    assert "world size is 2" in subprocess.run(command, capture_output=True, text=True).stderr
    assert torchrun(ROOT / "samples/train.py", *flags, 2).startswith("epoch 1, step 1: loss")


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(360, 3)
        self.seen = []

    def training_step(self, batch, number):
        self.seen.append(batch)
        images, labels = batch
        loss = torch.nn.functional.cross_entropy(self.layer(images.flatten(1)), labels)
        self.log("loss", loss, on_epoch=True)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(dataset, checkpoint=None, **options):
    model = Recorder()
    trainer = lightning.Trainer(
        accelerator="cpu", logger=False, enable_progress_bar=False, **options
    )
    loader = gpuprep.Loader(AUGMENT, dataset, batch_size=8, shuffle=True, device="cpu")
    trainer.fit(model, loader, ckpt_path=checkpoint)
    return model.seen


@pytest.mark.filterwarnings("ignore")
def test_under_lightning_epochs_differ_and_checkpoints_continue(dataset):
    expected = stream_of(AUGMENT, dataset, "--shuffle", "--batch-size", 8, "--epochs", 3)
    saver = lightning.pytorch.callbacks.ModelCheckpoint(
        ".", "{step}", every_n_train_steps=4, save_top_k=-1
    )
    seen = fit(dataset, max_epochs=3, callbacks=[saver])
    assert_same_batches(seen, expected)
    assert len({tuple(batch.index.tolist()) for batch in seen[::3]}) == 3
    assert_same_batches(fit(dataset, "step=4.ckpt", max_epochs=3), expected[4:])
    fit(dataset, max_epochs=1, default_root_dir="whole")
    assert_same_batches(
        fit(dataset, next(Path("whole").rglob("*.ckpt")), max_epochs=3), expected[3:]
    )


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "uint8", "int32"])
def test_tensors_of_every_dtype(dataset, dtype):
    spec = {**AUGMENT, "output": {"dtype": dtype}}
    harness.gpuprep("run", write_spec(spec), dataset, "-o", "x.stream", code=3)
    (frame,) = gpuprep.read_stream("x.stream")
    ((images, labels),) = gpuprep.Loader(spec, dataset, device="cpu")
    assert (images.dtype, labels.dtype) == (getattr(torch, dtype), torch.int64)
    assert np.array_equal(images.float().numpy(), frame["images"])


def test_labels_become_tensors_where_torch_has_their_type(dataset):
    def first_labels(labels):
        return next(
            iter(gpuprep.Loader(AUGMENT, dataset, batch_size=2, labels=labels, device="cpu"))
        ).labels

    assert torch.equal(
        first_labels(torch.eye(23, dtype=torch.bfloat16)), torch.eye(2, 23, dtype=torch.bfloat16)
    )
    assert torch.equal(
        first_labels(np.arange(23, dtype=">i2")), torch.tensor([0, 1], dtype=torch.int16)
    )
    assert first_labels([f"n{i}" for i in range(23)]).tolist() == ["n0", "n1"]


def test_a_batch_saved_for_backward_is_kept(dataset):
    loader = gpuprep.Loader(AUGMENT, dataset, batch_size=4, device="cpu")
    weight = torch.ones(3, 12, 10, requires_grad=True)
    sum((weight * images).sum() for _ in range(9) for images, _ in loader).backward()
    expected = np.concatenate(
        [frame["images"] for frame in stream_of(AUGMENT, dataset, "--epochs", 9)]
    )
    np.testing.assert_allclose(weight.grad, expected.sum(0), rtol=1e-5)
