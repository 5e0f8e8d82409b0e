"""explain, stats and preview."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import NORMALIZE, UINT8, Output, gpuprep, write_spec
from pictures import exif_with, save
from pillow_reference import PILLOW, evaluate

EVAL = [{"op": "resize", "size": 256}, {"op": "center_crop", "size": 224}]


def explain(ops, *arguments, **options):
    result = gpuprep("explain", write_spec({"ops": ops}), *arguments, **options)
    return result.stdout.decode() + result.stderr


def test_explain_shows_the_shape_and_the_fused_plan():
    ops = [{"op": "flip"}, *EVAL, {"op": "invert"}, {"op": "gamma", "gamma": 2}, NORMALIZE]
    shown = explain(ops, save("a.jpg", 1024, 512))
    assert "[3, 224, 224] float32, chw, 588 KiB for every image" in shown
    assert "7 steps fused into 3" in shown
    assert "450x450 at 287,31 of 1024x512" in shown
    assert "store float32 through a table, mirrored" in shown


def test_explain_needs_no_image():
    assert "differs between samples" in explain(EVAL[:1])
    assert "[3, 900, 900]" in explain([{"op": "random_crop", "size": 900}])
    assert "missing.jpg: cannot open" in explain(EVAL, "missing.jpg", code=2)


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        (
            [{"op": "flip"}, {"op": "resize", "size": [90000, 90000]}, {"op": "invert"}],
            "ops[1]: a picture of 90000x90000",
        ),
        ([{"op": "pad", "padding": 40000}, {"op": "equalize"}, EVAL[1]], "ops[0]: a picture of"),
        ([{"op": "grayscale"}, {"op": "convert", "to": "hsv"}], "ops[1].op"),
    ],
)
def test_a_spec_that_cannot_work_is_refused_before_the_inputs_are_read(ops, message):
    assert message in explain(ops, code=2)
    assert message in gpuprep("run", "spec.json", "nowhere", code=2).stderr


@pytest.fixture
def dataset():
    files = [
        save("in/a/1.jpg", 300, 200),
        save("in/a/2.png", 31, 70),
        save("in/c/3.jpg", 600, 20, exif=exif_with(6)),
    ]
    Path("in/b").mkdir()
    Path("in/b/bad.jpg").touch()
    return files


@pytest.mark.parametrize("ops", [None, [{"op": "letterbox", "size": 50}, {"op": "grayscale"}]])
def test_stats_are_exact(dataset, device, ops):
    spec = {"ops": ops or [], "pillow": PILLOW}
    flags = ["--spec", write_spec({**spec, "ops": [*ops, {"op": "standardize"}]})] if ops else []
    result = gpuprep("stats", "in", *flags, "--device", device, code=3)
    stats = json.loads(result.stdout)
    pictures = [evaluate({**spec, "output": UINT8}, path) for path in dataset]
    levels = np.concatenate([picture.reshape(len(picture), -1) for picture in pictures], 1) / 255
    assert stats.pop("mean") == pytest.approx(levels.mean(1), abs=1e-13)
    assert stats.pop("std") == pytest.approx(levels.std(1), abs=1e-13)
    assert stats == {
        "images": 3,
        "bad": 1,
        "pixels": levels.shape[1],
        "width": {"min": 20, "max": 300},
        "height": {"min": 70, "max": 600},
        "formats": {"JPEG": 2, "PNG": 1},
        "classes": {"a": 2, "b": 0, "c": 1},
    }
    assert ("3 processed" in result.stderr) == (device != "cpu")


def test_stats_count_the_labels_of_a_list(dataset):
    listed = f"{dataset[0]}\t7\n{dataset[1]}\t2\n{dataset[1]}\t7\n".encode()
    assert json.loads(gpuprep("stats", "--list", "-", input=listed).stdout)["classes"] == {
        "2": 1,
        "7": 2,
    }


def cell(sheet, row, column):
    return np.asarray(sheet)[22 + 270 * row :, 10 + 234 * column :][:224, :224]


def test_preview_shows_the_draws_of_run_with_normalization_undone(dataset, device):
    ops = [{"op": "random_resized_crop", "size": 224}, {"op": "rand_augment"}]
    erase = {"op": "erase", "top": 0, "left": 0, "height": 9, "width": 9}
    spec = write_spec({"ops": [*ops, NORMALIZE, erase]}, "preview.json")
    gpuprep("preview", spec, "in", "-o", "sheet.png", "--draws", 2, "--device", device, code=3)
    sheet = Image.open("sheet.png")
    assert sheet.size == (10 + 3 * 234, 22 + 3 * 270)
    shown = {
        "ops": [*ops, {**erase, "value": [124, 116, 104]}],
        "output": {**UINT8, "layout": "hwc"},
    }
    for epoch in range(2):
        for row, expected in enumerate(Output(shown, "in", "--epoch", epoch, code=3).images):
            assert np.array_equal(cell(sheet, row, 1 + epoch), expected)
    original = Image.open(dataset[0]).resize((224, 149), Image.BILINEAR)
    assert np.array_equal(cell(sheet, 0, 0)[37:186], original)


def test_preview_replaces_only_its_own_sheet(dataset):
    run = ["preview", write_spec({"ops": []}), *dataset, "--images", 1]
    for _ in range(2):
        gpuprep(*run)
    assert Image.open("preview.png").height == 22 + 270
    assert "never replaced" in gpuprep(*run, "-o", dataset[1], code=2).stderr
