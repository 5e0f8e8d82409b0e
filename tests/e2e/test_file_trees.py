"""The formats with one file for each image."""

import os
from pathlib import Path

import numpy as np
import pytest

from harness import NORMALIZE, UINT8, Output, contents, gpuprep, read_lines, write_spec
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


@pytest.mark.parametrize("kind", ["files", "png"])
def test_skip_existing_converts_only_what_is_new(tree, device, kind):
    run = ["run", write_spec(SPEC), "in", "--format", kind, "--device", device]
    Path(os.fsdecode(b"in/dogs/bad \xff.jpg")).touch()
    gpuprep(*run, "--skip-existing", code=3)
    first = next(Path("out/cats").iterdir())
    before = first.stat()
    said = gpuprep(*run, "--skip-existing").stderr
    assert all(part in said for part in ("0 images", "3 already there", "1 bad"))
    save("in/bats/new.jpg")
    next(Path("out/dogs/x").iterdir()).unlink()
    assert "2 images" in gpuprep(*run, "--skip-existing").stderr
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    gpuprep(*run, "-o", "fresh", code=3)
    assert {**contents("out"), ".gpuprep.files": b""} == {
        **contents("fresh"),
        ".gpuprep.files": b"",
    }
    Path("in/dogs/worse.jpg").touch()
    gpuprep(*run, "--skip-existing", code=3)


def test_skip_existing_keeps_the_files_of_images_that_are_gone(tree):
    run = ["run", write_spec(SPEC), "in", "--format", "files"]
    gpuprep(*run)
    os.remove(tree[0])
    gpuprep(*run, "--skip-existing")
    assert "cats/a.jpg.npy" in names()
    assert [sample["path"] for sample in read_lines("out/samples.jsonl")] == tree[1:]
    gpuprep(*run, "--overwrite")
    assert "cats/a.jpg.npy" not in names()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seed", 1], "another spec"),
        (["--format", "png"], "another spec"),
        (["--format", "npy"], "needs --format files"),
        (["--overwrite"], "choose one"),
        (["--shard", "0/2"], "--shard"),
    ],
)
def test_skip_existing_never_mixes_two_runs(tree, flags, message):
    run = ["run", write_spec(SPEC), "in", "--format", "files"]
    gpuprep(*run)
    before = contents()
    assert message in gpuprep(*run, "--skip-existing", *flags, code=2).stderr
    assert contents() == before


def test_a_name_with_no_room_for_an_extension_is_refused_first():
    run = ["run", write_spec(SPEC), save("n" * 250 + ".jpg"), "--format", "files"]
    assert "too long" in gpuprep(*run, code=2).stderr
