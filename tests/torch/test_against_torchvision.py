"""The promises that name torchvision, checked with torchvision itself."""

import json

import pytest
import safetensors.numpy
import safetensors.torch
import torch
from PIL import Image
from torchvision import datasets, transforms

from harness import NORMALIZE, THUMBNAIL, gpuprep, split_frames, write_spec
from pictures import save
from pillow_reference import PILLOW

SIZES = [(500, 375), (333, 500), (225, 227), (100, 61), (90, 400), (1, 1)]
BICUBIC = transforms.InterpolationMode.BICUBIC
TO_NUMBERS = [transforms.ToTensor(), transforms.Normalize(NORMALIZE["mean"], NORMALIZE["std"])]
RECIPES = [
    (
        [{"op": "resize", "size": 256}, {"op": "center_crop", "size": 224}],
        [transforms.Resize(256), transforms.CenterCrop(224)],
    ),
    (
        [
            {"op": "resize", "size": 90, "max_size": 111, "filter": "bicubic"},
            {"op": "center_crop", "size": [100, 85]},
        ],
        [transforms.Resize(90, BICUBIC, 111), transforms.CenterCrop([100, 85])],
    ),
    (
        [{"op": "flip"}, {"op": "resize", "width": 31, "height": 47}],
        [transforms.RandomHorizontalFlip(1), transforms.Resize([47, 31])],
    ),
]


@pytest.mark.parametrize(("ops", "steps"), RECIPES)
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_recipes_through_the_stream(device, ops, steps, dtype):
    files = [save(f"{w}.jpg", w, h) for w, h in SIZES]
    spec = write_spec({"ops": [*ops, NORMALIZE], "output": {"dtype": dtype}, "pillow": PILLOW})
    stream = gpuprep("run", spec, *files, "-o", "-", "--device", device).stdout
    batch, end = (safetensors.torch.load(frame) for _, _, frame in split_frames(stream))
    recipe = transforms.Compose(steps + TO_NUMBERS)
    expected = torch.stack([recipe(Image.open(file)) for file in files]).to(getattr(torch, dtype))
    assert batch["images"].dtype == expected.dtype
    assert torch.equal(batch["images"], expected)
    assert end == {}


def test_order_and_labels_are_image_folders():
    names = [
        "b/2.jpg",
        "b/10.jpg",
        "b/x/1.png",
        "b/x.y/1.png",
        "b/x/z/1.png",
        "B/1.jpg",
        "é/1.jpg",
        "a-1/1.jpg",
        "a/1.jpg",
    ]
    for name in names:
        save(f"in/{name}")
    stream = gpuprep("run", write_spec(THUMBNAIL), "in", "-o", "-").stdout
    header, _, frame = next(split_frames(stream))
    paths, labels = (
        json.loads(header["__metadata__"]["paths"]),
        safetensors.numpy.load(frame)["labels"],
    )
    assert list(zip(paths, labels, strict=True)) == datasets.ImageFolder("in").samples
