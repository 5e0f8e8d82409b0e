"""The formats with one file for each image."""

import os
from pathlib import Path

import numpy as np
import pytest

from harness import NORMALIZE, UINT8, Output, gpuprep, write_spec
from pictures import save
from pillow_reference import PILLOW, evaluate

SPEC = {"ops": [{"op": "resize", "size": 20}], "pillow": PILLOW}


def names(folder="out"):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*.*.*"))


@pytest.fixture
def tree():
    return [save("in/cats/a.jpg", 40, 30), save("in/cats/a.png", 30, 90), save("in/dogs/x/b.jpg")]


def test_the_tree_mirrors_the_input(tree, device):
    Path("in/dogs/bad.jpg").touch()
    output = Output(SPEC, "in", "--format", "files", device=device, code=3)
    files = ["cats/a.jpg.npy", "cats/a.png.npy", "dogs/x/b.jpg.npy"]
    assert names() == [".gpuprep.files", *files]
    assert [(s["file"], s["label"]) for s in output.samples] == list(
        zip(files, [0, 0, 1], strict=True)
    )
    assert all(
        np.array_equal(row, evaluate(SPEC, p)) for row, p in zip(output.images, tree, strict=True)
    )
    assert output.manifest["bad"][0]["path"] == "in/dogs/bad.jpg"


@pytest.mark.parametrize("mode", ["rgb", "gray"])
def test_png_holds_the_8_bit_picture(tree, device, mode):
    spec = {**SPEC, "input": {"mode": mode}}
    output = Output(spec, "in", "--format", "png", device=device)
    assert output.samples[0]["file"] == "cats/a.jpg.png"
    for row, path in zip(output.images, tree, strict=True):
        assert np.array_equal(
            row, evaluate({**spec, "output": {**UINT8, "layout": "hwc"}}, path).squeeze()
        )


def test_png_refuses_normalized_values(tree):
    result = gpuprep("run", write_spec({"ops": [NORMALIZE]}), "in", "--format", "png", code=2)
    assert "remove normalize" in result.stderr


def test_no_name_leads_out_of_the_folder(tree):
    lines = ["../in/cats/a.jpg", "./../in/dogs/../cats/a.png", os.path.abspath(tree[2])]
    Path("lists").mkdir()
    Path("lists/list.txt").write_text("\n".join(lines))
    output = Output(SPEC, "--list", "lists/list.txt", "--format", "files")
    assert [sample["file"] for sample in output.samples] == [
        "in/cats/a.jpg.npy",
        "cats/a.png.npy",
        "b.jpg.npy",
    ]
    files = [sample["file"] for sample in Output(SPEC, *tree, "--format", "files").samples]
    assert files == ["cats/a.jpg.npy", "cats/a.png.npy", "dogs/x/b.jpg.npy"]


def test_two_inputs_never_share_a_file(tree):
    save("more/cats/a.jpg")
    message = gpuprep("run", write_spec(SPEC), "in", "more", "--format", "files", code=2).stderr
    assert "in/cats/a.jpg and more/cats/a.jpg" in message
    assert not Path("out").exists()


def test_overwriting_swaps_our_files_and_keeps_the_rest(tree):
    run = ["run", write_spec(SPEC), "--overwrite", "--format"]
    gpuprep(*run, "files", "in")
    Path("out/cats/mine.x.npy").write_text("mine")
    gpuprep(*run, "png", "in/cats")
    assert names() == [".gpuprep.files", "a.jpg.png", "a.png.png", "cats/mine.x.npy"]
    assert not Path("out/dogs").exists()
    Path("out/cats/a.jpg.png").write_text("mine too")
    assert "never replaced" in gpuprep(*run, "png", "in", code=2).stderr
    gpuprep(*run, "npy", tree[0])
    assert names() == ["cats/a.jpg.png", "cats/mine.x.npy"]
    gpuprep(*run, "files", tree[0])
    assert not Path("out/images.npy").exists()


def test_a_failed_run_leaves_no_tree(tree, device):
    Path("in/dogs/z.jpg").touch()
    flags = ["--format", "files", "--on-error", "stop", "--device", device]
    gpuprep("run", write_spec(SPEC), "in", *flags, code=1)
    assert sorted(os.listdir()) == ["in", "spec.json"]
