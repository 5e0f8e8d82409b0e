"""Ops against torchvision's own functions, and random ops against its own draws."""

import collections
import math

import numpy as np
import pytest
import torch
from PIL import Image
from skimage.color import rgb2lab
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional

import op_cases
import pillow_reference
from harness import OPENCL, UINT8, Output
from pictures import save

DRAWS = 6000


def affine(
    image, angle, scale, translate_x, translate_y, shear_x, shear_y, filter, fill=0, center=None
):
    shift = [round(translate_x * image.width), round(translate_y * image.height)]
    return functional.affine(
        image, angle, shift, scale, [shear_x, shear_y], InterpolationMode(filter), fill, center
    )


def blur(image, sigma, kernel_size=None):
    return functional.gaussian_blur(image, kernel_size or 2 * math.ceil(3 * sigma) + 1, sigma)


FUNCTIONS = {
    "affine": affine,
    "gaussian_blur": blur,
    "rotate": lambda x, angle, expand, filter, fill=0: functional.rotate(
        x, angle, InterpolationMode(filter), expand, fill=fill
    ),
    "pad": lambda x, padding, mode, fill=0: functional.pad(x, padding, fill, mode),
    "hue": lambda x, shift: functional.adjust_hue(x, shift),
    "gamma": functional.adjust_gamma,
    "posterize": functional.posterize,
}
CASES = [case for case in op_cases.ALL if case[0]["op"] in FUNCTIONS]
CASES += [op_cases.case("pad", padding=[-3, 4, 9, -1], mode=mode) for mode in op_cases.BORDERS]


def by_torchvision(spec, path, ops):
    (parameters,) = (dict(op) for op in ops)
    image = FUNCTIONS[parameters.pop("op")](pillow_reference.load(path), **parameters)
    return functional.pil_to_tensor(image).numpy()


@pytest.mark.parametrize(("op", "tolerance"), CASES, ids=op_cases.name_of)
def test_ops_whose_rules_are_torchvisions(photos, device, op, tolerance):
    spec = {"ops": [op], "output": UINT8}
    pillow_reference.check(spec, photos[:4], device, True, tolerance, by_torchvision)


@pytest.fixture(scope="module")
def all_colours(tmp_path_factory):
    path = tmp_path_factory.mktemp("colours") / "all.png"
    levels = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    Image.fromarray(levels[..., :3]).save(path, compress_level=1)
    return str(path)


@pytest.mark.parametrize(
    ("op", "tolerance"), op_cases.POINT + op_cases.COLOUR, ids=op_cases.name_of
)
def test_point_ops_on_all_colours(all_colours, op, tolerance):
    spec = {"ops": [op], "output": {**UINT8, "layout": "hwc"}, "pillow": pillow_reference.PILLOW}
    (cpu,) = pillow_reference.check(spec, [all_colours], "cpu", True, tolerance).images
    assert np.array_equal(Output(spec, all_colours, device=OPENCL).images[0], cpu)


@pytest.mark.parametrize("space", ["hsv", "ycbcr"])
def test_conversions_back_on_most_triples(all_colours, device, space):
    """`convert` starts from RGB, so noise first spreads the triples over the space."""
    spread = [{"op": "convert", "to": space}, {"op": "noise", "sigma": 0.2, "seed": 1}]
    output = {**UINT8, "layout": "hwc"}
    (triples,) = Output({"ops": spread, "output": output}, all_colours).images
    (ours,) = Output(
        {"ops": [*spread, {"op": "convert", "to": "rgb"}], "output": output},
        all_colours,
        device=device,
    ).images
    assert np.array_equal(ours, pillow_reference.convert(Image.fromarray(triples), "rgb", space))


def test_lab_is_scikit_images(photos):
    spec = {"ops": [{"op": "convert", "to": "lab"}], "output": {**UINT8, "layout": "hwc"}}
    expected = rgb2lab(np.asarray(Image.open(photos[0]))) * [2.55, 1, 1] + [0, 128, 128]
    assert np.abs(Output(spec, photos[0]).images[0] - expected).max() < 0.51


def draws_of(op, size=(90, 60)):
    """The ops of many samples. The last crop only keeps the output small."""
    last = [] if "erase" in op["op"] else [{"op": "center_crop", "size": 1}]
    with open("list.txt", "w") as listing:
        listing.write(f"{save('a.png', *size)}\n" * DRAWS)
    trace = Output({"ops": [op, *last], "output": UINT8}, "--list", "list.txt").trace
    torch.manual_seed(0)
    return [line["ops"][: len(line["ops"]) - len(last)] for line in trace], Image.open("a.png")


def assert_alike(ours, theirs):
    """Kolmogorov-Smirnov on each column, at 0.0001."""
    ours, theirs = np.array(ours, float), np.array(theirs, float)
    for a, b in zip(np.sort(ours.T), np.sort(theirs.T), strict=True):
        steps = np.concatenate([a, b]) + 1e-5
        distance = np.abs(
            np.searchsorted(a, steps) / len(a) - np.searchsorted(b, steps) / len(b)
        ).max()
        assert distance < 2.23 * math.sqrt(1 / len(a) + 1 / len(b))


def rect_of(op):
    return [op[key] for key in ("top", "left", "height", "width")]


@pytest.mark.parametrize("size", [(500, 375), (40, 300), (900, 20)])
def test_random_resized_crop(size):
    ours, image = draws_of({"op": "random_resized_crop", "size": 1}, size)
    theirs = [rect_of(v2.RandomResizedCrop(1).make_params([image])) for _ in ours]
    assert_alike([rect_of(ops[0]) for ops in ours], theirs)


def test_random_crop():
    settings = {"size": [70, 50], "padding": [1, 2], "pad_if_needed": True}
    ours, image = draws_of({"op": "random_crop", **settings})
    theirs = [v2.RandomCrop(**settings).make_params([image]) for _ in ours]
    assert_alike(
        [pad["padding"] + rect_of(crop) for pad, crop in ours],
        [p["padding"] + rect_of(p) for p in theirs],
    )


def test_random_erase():
    ours, _ = draws_of({"op": "random_erase"})
    erased = [rect_of(ops[0]) for ops in ours if ops]
    assert len(erased) / DRAWS == pytest.approx(0.5, abs=0.03)
    theirs = [v2.RandomErasing().make_params([torch.zeros(3, 60, 90)]) for _ in erased]
    assert_alike(erased, [[p[key] for key in "ijhw"] for p in theirs])


def test_color_jitter():
    settings = {"brightness": 1.4, "contrast": [0.2, 0.9], "saturation": 0.4, "hue": 0.1}
    ours, image = draws_of({"op": "color_jitter", **settings})
    theirs = [v2.ColorJitter(**settings).make_params([image]) for _ in ours]
    amounts = [{op["op"]: op.get("factor", op.get("shift")) for op in ops} for ops in ours]
    assert_alike(
        [[a[name] for name in settings] for a in amounts],
        [[p[f"{name}_factor"] for name in settings] for p in theirs],
    )
    orders = collections.Counter(tuple(a) for a in amounts)
    assert len(orders) == 24
    assert max(abs(count - DRAWS / 24) for count in orders.values()) < 4.5 * math.sqrt(DRAWS / 24)


@pytest.mark.parametrize(
    ("op", "transform"),
    [
        ({"op": "rand_augment", "num_ops": 1}, v2.RandAugment(1)),
        (
            {"op": "rand_augment", "num_ops": 1, "magnitude": 5, "num_magnitude_bins": 7},
            v2.RandAugment(1, 5, 7),
        ),
        ({"op": "trivial_augment", "num_magnitude_bins": 4}, v2.TrivialAugmentWide(4)),
    ],
)
def test_auto_augment_gives_the_same_pictures_equally_often(op, transform):
    spec = {"ops": [op], "output": {**UINT8, "layout": "hwc"}, "pillow": pillow_reference.PILLOW}
    with open("list.txt", "w") as listing:
        listing.write(f"{save('a.png', 60, 45)}\n" * DRAWS)
    ours = collections.Counter(row.tobytes() for row in Output(spec, "--list", "list.txt").images)
    torch.manual_seed(0)
    image = Image.open("a.png")
    theirs = collections.Counter(transform(image).tobytes() for _ in range(DRAWS))
    assert ours.keys() == theirs.keys()
    assert all(
        abs(ours[key] - theirs[key]) < 4.5 * math.sqrt(ours[key] + theirs[key]) for key in ours
    )


def test_one_of_chooses_evenly():
    names = ["invert", "equalize", "flip"]
    ours, _ = draws_of({"op": "one_of", "ops": [{"op": name} for name in names]})
    assert_alike([[names.index(ops[0]["op"])] for ops in ours], [[0], [1], [2]] * DRAWS)
