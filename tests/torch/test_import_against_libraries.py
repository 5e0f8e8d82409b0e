"""Imported specs give the tensors of transformers and timm."""

import json

import numpy as np
import pytest
import timm.data
import transformers
from PIL import Image

from harness import Output, gpuprep, write_spec
from pictures import save
from pillow_reference import PILLOW
from published_configs import HUGGING_FACE, TIMM

SIZES = [(500, 375), (333, 501), (225, 227), (100, 61), (90, 400)]
CLASSES = ["ViT", "CLIP", "Siglip", "Bit", "ConvNext"]
CASES = [
    *zip(CLASSES, HUGGING_FACE.values(), strict=True),
    *((name, {"image_processor_type": f"{name}ImageProcessor"}) for name in CLASSES),
    ("ConvNext", {**HUGGING_FACE["microsoft/resnet-50"], "size": 384}),
    (
        "Bit",
        {
            **HUGGING_FACE["facebook/dinov2-small"],
            "size": 101,
            "crop_size": [120, 90],
            "resample": 1,
        },
    ),
    (
        "ViT",
        {
            "image_processor_type": "ViTImageProcessor",
            "size": {"height": 50, "width": 70},
            "do_normalize": False,
        },
    ),
]


def check(config, transform):
    files = [save(f"{w}.jpg", w, h) for w, h in SIZES]
    spec = json.loads(gpuprep("import", write_spec(config, "imported.json")).stdout)
    for row, path in zip(Output({**spec, "pillow": PILLOW}, *files).images, files, strict=True):
        assert np.array_equal(row, transform(Image.open(path)))


@pytest.mark.parametrize(("name", "config"), CASES)
def test_hugging_face(name, config):
    processor = getattr(transformers, f"{name}ImageProcessorPil").from_dict(dict(config))
    check(config, lambda image: processor(image)["pixel_values"][0])


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"crop_pct": 1.0, "interpolation": "bilinear"},
        {"crop_mode": "squash", "input_size": [3, 96, 128]},
        {"crop_pct": 1.15},
    ],
)
def test_timm(change):
    config = {**TIMM, **change}
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=config))
    check(
        {"architecture": "resnet50", "pretrained_cfg": config},
        lambda image: transform(image).numpy(),
    )
