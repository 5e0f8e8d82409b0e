"""Deterministic ops in Pillow and NumPy alone. tests/torch ties these rules to torchvision."""

import numpy as np
import PIL
from PIL import Image, ImageOps

PILLOW = 13 if int(PIL.__version__.split(".")[0]) >= 13 else 12


def load(path, mode="rgb", orientation="exif", alpha=(255, 255, 255)):
    image = Image.open(path)
    if orientation == "exif":
        image = ImageOps.exif_transpose(image)
    if mode == "index":
        return Image.fromarray(np.asarray(image).astype(np.uint8))
    if image.mode == "I;16":
        image = Image.fromarray((np.asarray(image) // 256).astype(np.uint8))
    if image.has_transparency_data and alpha != "drop":
        backdrop = Image.new("RGBA", image.size, tuple(alpha))
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    image = image.convert("RGB")
    return image.convert("L") if mode == "gray" else image


def resize(image, size=None, max_size=None, filter="bilinear"):
    if isinstance(size, list):
        return image.resize(size[::-1], Image.Resampling[filter.upper()])
    short, long = sorted(image.size)
    if size:
        short, long = size, int(size * long / short)
    if max_size and (not size or long > max_size):
        short, long = max(int(max_size * short / long), 1), max_size
    return resize(
        image, [long, short] if image.width <= image.height else [short, long], None, filter
    )


def crop(image, top, left, height, width):
    return image.crop((left, top, left + width, top + height))


def center_crop(image, size, round="even"):
    def offset(spare):
        if round == "down":
            return spare // 2
        return -(-spare // 2) if spare < 0 else int(np.rint(spare / 2))

    height, width = size if isinstance(size, list) else (size, size)
    return crop(image, offset(image.height - height), offset(image.width - width), height, width)


def flip(image, direction="horizontal"):
    return ImageOps.mirror(image) if direction == "horizontal" else ImageOps.flip(image)


def evaluate(spec, path, ops=None):
    ops = spec["ops"] if ops is None else ops
    image = load(path, **spec.get("input", {}))
    for op in ops:
        parameters = {key: value for key, value in op.items() if key != "op"}
        if op["op"] == "resize" and spec.get("input", {}).get("mode") == "index":
            parameters["filter"] = "nearest"
        if op["op"] != "normalize":
            image = globals()[op["op"]](image, **parameters)
    output = {"dtype": "float32", "layout": "chw", **spec.get("output", {})}
    values = np.asarray(image).reshape(image.height, image.width, -1)
    if "float" in output["dtype"]:
        values = values / np.float32(255)
    for op in ops:
        if op["op"] == "normalize":
            values = (values - np.float32(op["mean"])) / np.float32(op["std"])
    values = values.astype(output["dtype"])
    return values.transpose(2, 0, 1) if output["layout"] == "chw" else values
