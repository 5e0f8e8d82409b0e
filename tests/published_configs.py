"""The fields of published configs, by the model that they come from."""

IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
HALVES = {"image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5]}
STEPS = {"do_normalize": True, "do_resize": True}
RESCALE = {"do_rescale": True, "rescale_factor": 0.00392156862745098}

HUGGING_FACE = {
    "google/vit-base-patch16-224": {**STEPS, **HALVES, "size": 224},
    "openai/clip-vit-base-patch32": {
        **STEPS,
        "feature_extractor_type": "CLIPFeatureExtractor",
        "image_mean": [0.48145466, 0.4578275, 0.40821073],
        "image_std": [0.26862954, 0.26130258, 0.27577711],
        "do_center_crop": True,
        "crop_size": 224,
        "resample": 3,
        "size": 224,
    },
    "google/siglip-base-patch16-224": {
        **STEPS,
        **HALVES,
        **RESCALE,
        "image_processor_type": "SiglipImageProcessor",
        "processor_class": "SiglipProcessor",
        "resample": 3,
        "size": {"height": 224, "width": 224},
    },
    "facebook/dinov2-small": {
        **STEPS,
        **IMAGENET,
        **RESCALE,
        "image_processor_type": "BitImageProcessor",
        "do_center_crop": True,
        "do_convert_rgb": True,
        "crop_size": {"height": 224, "width": 224},
        "resample": 3,
        "size": {"shortest_edge": 256},
    },
    "microsoft/resnet-50": {
        **STEPS,
        **IMAGENET,
        "feature_extractor_type": "ConvNextFeatureExtractor",
        "crop_pct": 0.875,
        "resample": 3,
        "size": 224,
    },
}

# timm/resnet50.a1_in1k
TIMM = {
    "input_size": [3, 224, 224],
    "test_input_size": [3, 288, 288],
    "interpolation": "bicubic",
    "crop_pct": 0.95,
    "test_crop_pct": 1.0,
    "crop_mode": "center",
    "mean": IMAGENET["image_mean"],
    "std": IMAGENET["image_std"],
}
