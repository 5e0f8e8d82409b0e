"""Outputs, opened by the libraries that define them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
import webdataset

from harness import AUGMENT, Output, gpuprep, read_lines, split_frames, write_spec
from pictures import save


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "uint8", "int32"])
def test_safetensors_opens_the_file_and_each_frame(dataset, dtype):
    spec = write_spec({"ops": [{"op": "resize", "size": [3, 5]}], "output": {"dtype": dtype}})
    run = ["run", spec, dataset, "--on-error", "skip", "-o"]
    gpuprep(*run, "x.safetensors")
    tensors = safetensors.torch.load_file("x.safetensors")
    assert sorted(tensors) == ["images", "index", "labels"]
    assert (tensors["images"].dtype, tensors["images"].shape) == (
        getattr(torch, dtype),
        (22, 3, 3, 5),
    )
    assert (
        tensors["images"].view(torch.uint8).numpy().tobytes()
        == gpuprep(*run, "-", "--format", "raw").stdout
    )
    samples = read_lines("x.samples.jsonl")
    assert tensors["index"].tolist() == [sample["index"] for sample in samples]
    assert tensors["labels"].tolist() == [sample["label"] for sample in samples]
    assert json.loads(Path("x.manifest.json").read_text())["bad"][0]["index"] == 9
    *frames, _ = split_frames(gpuprep(*run, "-", "--batch-size", 1).stdout)
    frames = [safetensors.torch.load(whole) for _, _, whole in frames]
    assert torch.equal(
        torch.cat([frame["images"] for frame in frames if "repeat" not in frame]), tensors["images"]
    )


def test_odd_names_survive_in_a_frames_metadata():
    name = save(os.fsdecode(b'a "b"\n\xff\\.jpg'))
    (header, _, whole), _ = split_frames(
        gpuprep("run", write_spec(AUGMENT), name, "-o", "-").stdout
    )
    assert safetensors.numpy.load(whole)["index"].tolist() == [0]
    assert json.loads(header["__metadata__"]["paths"]) == [name]


def test_webdataset_reads_the_tar(dataset):
    save(os.fsdecode(b'in/a/x.y "z"\n\xff.jpg'))
    expected = Output(AUGMENT, dataset, code=3)
    gpuprep("run", "spec.json", dataset, "-o", "x.tar", code=3)
    rows = list(webdataset.WebDataset("x.tar", shardshuffle=False).decode())
    assert [row["json"] for row in rows] == expected.samples
    assert [row["cls"] for row in rows] == expected.labels.tolist()
    assert np.array_equal([row["npy"] for row in rows], expected.images)


def test_a_shard_that_webdataset_wrote_is_an_input(dataset):
    expected = Output(AUGMENT, "in/a")
    with webdataset.TarWriter("shard.tar") as shard:
        for number, path in enumerate(expected.paths):
            shard.write(
                {
                    "__key__": f"{9 - number}",
                    "jpg": Path(path).read_bytes(),
                    "cls": 7 * number,
                    "txt": "a",
                }
            )
    output = Output(AUGMENT, "shard.tar")
    assert np.array_equal(output.images, expected.images)
    assert output.labels.tolist() == list(range(0, 56, 7))
