"""tests/torch compares imported specs with the libraries themselves."""

import json

import pytest

from harness import NORMALIZE, gpuprep, write_spec
from published_configs import HUGGING_FACE, TIMM

DINO, VIT = HUGGING_FACE["facebook/dinov2-small"], HUGGING_FACE["google/vit-base-patch16-224"]


def imported(config, **options):
    return gpuprep("import", write_spec(config, "preprocessor_config.json"), **options)


def test_a_config_becomes_a_spec():
    assert json.loads(imported({"pretrained_cfg": TIMM}).stdout) == {
        "input": {"orientation": "ignore", "alpha": "drop"},
        "ops": [
            {"op": "resize", "size": 235, "filter": "bicubic"},
            {"op": "center_crop", "size": [224, 224]},
            NORMALIZE,
        ],
    }
    assert json.loads(imported({**DINO, "do_pad": None}).stdout)["ops"][1]["round"] == "down"


def test_a_config_without_a_class_goes_by_the_model_beside_it():
    assert "read as ViT's" in imported(VIT).stderr
    write_spec({"model_type": "resnet"}, "config.json")
    result = imported(VIT)
    assert (json.loads(result.stdout)["ops"][0]["size"], result.stderr) == (256, "")
    write_spec({"model_type": "deit"}, "config.json")
    assert "model_type" in imported(VIT, code=2).stderr


@pytest.mark.parametrize(
    ("config", "field"),
    [
        ({**DINO, "do_pad": True}, "do_pad"),
        ({**DINO, "do_flip_channel_order": True}, "do_flip_channel_order"),
        ({**DINO, "crop_pct": 0.9}, "crop_pct"),
        ({**DINO, "do_rescale": False}, "do_rescale"),
        ({**DINO, "rescale_factor": 1 / 127.5}, "rescale_factor"),
        ({**DINO, "resample": 7}, "resample"),
        ({**DINO, "size": {"shortest_edge": 800, "longest_edge": 1333}}, "size"),
        ({**DINO, "image_mean": [0.5, 0.5]}, "image_mean"),
        ({**DINO, "image_std": 0}, "std"),
        ({**DINO, "image_processor_type": "DetrImageProcessor"}, "image_processor_type"),
        ({**VIT, "crop_size": 200}, "image_processor_type"),
        ({"pretrained_cfg": {**TIMM, "crop_mode": "border"}}, "crop_mode"),
        ({"pretrained_cfg": {**TIMM, "interpolation": "random"}}, "interpolation"),
        ({"pretrained_cfg": {**TIMM, "input_size": [3, 224, 320]}}, "input_size"),
        ({"model_type": "vit"}, "nor a config.json of timm"),
    ],
)
def test_what_cannot_be_honoured_is_named(config, field):
    result = imported(config, code=2)
    assert field in result.stderr
    assert result.stdout == b""
