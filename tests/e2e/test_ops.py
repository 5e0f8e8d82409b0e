"""Each op, and lists of them, replayed through Pillow."""

import random

import numpy as np
import pytest
from PIL import Image

import op_cases
from harness import NORMALIZE, OPENCL, UINT8, Output, gpuprep
from pictures import save
from pillow_reference import check


@pytest.fixture
def files(awkward):
    """None is long, which would slow rotations. The last goes from decoder to op directly."""
    short = [path for path in awkward if max(Image.open(path).size) < 1000]
    return [*short, save("upright.jpg", 45, 38)]


def test_every_op_has_a_test():
    listed = gpuprep("ops", "--markdown").stdout.decode().split("## every op")[0]
    names = {line[3:] for line in listed.splitlines() if line.startswith("## ")}
    apart = {
        "resize",
        "crop",
        "center_crop",
        "flip",
        "letterbox",
        "noise",
        "normalize",
        "standardize",
        "erase",
    }
    assert names == apart | {op["op"] for op, _ in op_cases.ALL}


@pytest.mark.parametrize(("op", "tolerance"), op_cases.ALL, ids=op_cases.name_of)
def test_each_op(files, device, op, tolerance):
    check({"ops": [op], "output": UINT8}, files, device, replay=True, tolerance=tolerance)


@pytest.mark.parametrize("mode", ["gray", "index"])
def test_each_op_on_one_channel(device, mode):
    files = [save("a.png", 37, 30, mode="P"), save("b.jpg", 21, 50, mode="L")]
    for op, tolerance in op_cases.ALL:
        if (op, tolerance) not in op_cases.COLOUR:
            spec = {"input": {"mode": mode}, "ops": [op], "output": UINT8}
            check(spec, files, device, replay=True, tolerance=tolerance)


@pytest.mark.parametrize("seed", range(15))
def test_random_op_lists(photos, files, device, seed):
    rng = random.Random(seed)
    ops = [{"op": "crop", "top": [-9, 40], "left": [-9, 40], "height": [1, 90], "width": [1, 90]}]
    ops += [{**op, "p": rng.choice([0.6, 1])} for op in rng.sample(op_cases.EXACT_IN_ANY_ORDER, 5)]
    rng.shuffle(ops)
    check({"ops": [*ops, {"op": "random_erase"}]}, photos[5:8] + files[6:], device, replay=True)


def test_a_trace_is_a_spec_that_gives_the_same_sample(photos):
    ops = [op for op, _ in op_cases.RANDOM[:4]] + [{"op": "noise", "sigma": [0, 0.2]}]
    ops += [op_cases.COLOUR[-1][0], {"op": "random_erase", "value": "random", "p": 1}]
    drawn = Output({"ops": ops}, *photos[:5])
    for row, line in zip(drawn.images, drawn.trace, strict=True):
        assert np.array_equal(
            Output({"ops": line["ops"]}, line["path"], "--seed", 9).images[0], row
        )


@pytest.mark.parametrize("size", [64, [31, 80]])
def test_letterbox(photos, device, size):
    op = {"op": "letterbox", "size": size, "fill": [114, 0, 9], "filter": "bicubic"}
    check({"ops": [op], "output": UINT8}, photos, device)


def test_letterbox_keeps_a_sliver():
    spec = {"ops": [{"op": "letterbox", "size": 8, "fill": 1}], "output": UINT8}
    Image.new("RGB", (5000, 1), "white").save("a.png")
    assert Output(spec, "a.png").images[0, 0, :, 0].tolist() == [1, 1, 1, 1, 255, 1, 1, 1]
    assert (Output({**spec, "pillow": 13}, "a.png").images == 1).all()


@pytest.mark.parametrize("space", ["hsv", "bgr", "ycbcr"])
def test_conversions_lead_back_and_onwards(files, device, space):
    ops = [{"op": "convert", "to": to} for to in (space, "rgb", space, "hsv")]
    check({"ops": [ops[0], {"op": "invert"}, *ops[1:]], "output": UINT8}, files, device)


def test_normalize_applies_last_and_fills_with_the_mean(files, device):
    ops = [NORMALIZE, {"op": "resize", "size": [40, 40]}, {"op": "rotate", "angle": 45}]
    output = check({"ops": [*ops, {"op": "brightness", "factor": 1}]}, files, device)
    assert np.abs(output.images[0][:, 0, 0]).max() < 0.01


@pytest.mark.parametrize("place", [0, 1, 2], ids=["alone", "before", "after"])
def test_standardize(photos, files, device, place):
    standardize, pad = {"op": "standardize"}, {"op": "pad", "padding": 2}
    ops = [[standardize], [standardize, NORMALIZE, pad], [NORMALIZE, standardize]][place]
    check({"ops": ops}, photos[:4] + files, device, tolerance=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int32"])
def test_erasures_overlap_in_order_and_stop_at_the_edge(files, device, dtype):
    ops = [
        {"op": "erase", "top": 1, "left": 2, "height": 5, "width": 500, "value": [1, 2, 3]},
        {"op": "erase", "top": 0, "left": 4, "height": 9, "width": 2, "value": 200},
    ]
    check({"ops": ops, "output": {"dtype": dtype, "layout": "hwc"}}, files, device)


def test_gaussian_values_are_independent_and_the_same_everywhere():
    Image.new("RGB", (300, 300), (128,) * 3).save("a.png")
    erase = {"op": "erase", "top": 0, "left": 0, "height": 300, "width": 300, "value": "random"}
    for op, mean, deviation in [({"op": "noise", "sigma": 0.1}, 128 / 255, 0.1), (erase, 0, 1)]:
        cpu, opencl = (Output({"ops": [op]}, "a.png", "a.png", device=d) for d in ("cpu", OPENCL))
        assert np.array_equal(cpu.images, opencl.images)
        assert "seed" in cpu.trace[0]["ops"][0]
        planes = (cpu.images.reshape(6, -1) - mean) / deviation
        assert np.abs(planes.mean(1)).max() < 0.02
        assert np.abs(np.cov(planes) - np.eye(6)).max() < 0.02


def test_a_mask_gets_its_images_geometry_and_keeps_its_ids(device):
    ids = (
        np.random.default_rng(0).choice(np.uint8([3, 20, 255]), (6, 8)).repeat(16, 0).repeat(16, 1)
    )
    Image.fromarray(ids).save("mask.png")
    geometric = [
        {"op": "random_resized_crop", "size": 64, "filter": "nearest"},
        {"op": "flip", "p": 0.5},
        {"op": "rotate", "angle": [-20, 20]},
    ]
    augment = [{"op": "color_jitter", "brightness": 0.5}, {"op": "rand_augment"}]
    image_ops = [{"op": "noise", "sigma": 0}, *geometric]
    mask_spec = {"input": {"mode": "index"}, "output": UINT8}
    inputs = ["mask.png"] * 60
    images = Output({"ops": image_ops, "output": UINT8}, *inputs, device=device).images
    assert np.array_equal(
        Output({**mask_spec, "ops": geometric}, *inputs, device=device).images, images[:, :1]
    )

    geometric[0]["filter"] = "bicubic"
    masks = Output({**mask_spec, "ops": geometric + augment}, *inputs, device=device)
    assert set(np.unique(masks.images)) == {0, 3, 20, 255}
    moving = ("crop", "resize", "flip", "rotate", "affine")
    for mask, image in zip(
        masks.trace, Output({"ops": geometric + augment}, *inputs).trace, strict=True
    ):
        assert mask["ops"] == [op for op in image["ops"] if op["op"] in moving]


def test_a_picture_too_small_for_its_crop_is_bad():
    spec = {"ops": [{"op": "random_crop", "size": 30}]}
    output = Output(spec, save("small.png", 29, 40), save("a.png"), code=3)
    assert "set pad_if_needed" in output.manifest["bad"][0]["reason"]


def test_launches_do_not_grow_with_the_variety_of_images():
    files = [save(f"{n}.jpg", 40 + n, 300 - n) for n in range(200)]
    spec = {"ops": [{"op": "random_resized_crop", "size": 32}, {"op": "rand_augment"}]}
    report = Output(spec, *files * 10, device=OPENCL).report
    assert report["decoded_on_device"] == 2000
    assert report["launches"] < 200
