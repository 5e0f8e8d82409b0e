"""Deterministic ops in Pillow and NumPy alone. tests/torch ties these rules to torchvision."""

import numpy as np
import PIL
from PIL import Image, ImageEnhance, ImageOps

from harness import Output

PILLOW = max(float(".".join(PIL.__version__.split(".")[:2])), 12)


def load(path, mode="rgb", orientation="exif", alpha=(255, 255, 255)):
    image = Image.open(path)
    image.load()
    if orientation == "exif":
        image = ImageOps.exif_transpose(image)
    if mode == "index":
        return Image.fromarray(np.asarray(image).astype(np.uint8))
    if image.mode.startswith("I"):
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


def colour(image, fill):
    return tuple(np.broadcast_to(fill, len(image.getbands())).tolist())


def from_floats(values):
    return Image.fromarray(np.rint(values).clip(0, 255).astype(np.uint8))


def pad(image, padding, mode="constant", fill=0):
    left, top, right, bottom = np.resize(padding, 4).tolist()
    if mode == "constant":
        return ImageOps.expand(image, (left, top, right, bottom), colour(image, fill))
    values = np.asarray(image)
    return Image.fromarray(
        np.pad(values, [(top, bottom), (left, right), (0, 0)][: values.ndim], mode)
    )


def letterbox(image, size, filter="bilinear", fill=0):
    box = np.resize(size, 2).tolist()[::-1]
    return ImageOps.pad(image, tuple(box), Image.Resampling[filter.upper()], colour(image, fill))


def rotate(image, angle, expand=False, filter="nearest", fill=0):
    return image.rotate(
        angle, Image.Resampling[filter.upper()], expand, fillcolor=colour(image, fill)
    )


def affine(image, angle=0, scale=1, shear_x=0, shear_y=0, filter="nearest", fill=0, **placing):
    turn, slant, lean = np.radians([angle, shear_x, shear_y])
    a, c = np.cos(turn - lean) / np.cos(lean), np.sin(turn - lean) / np.cos(lean)
    rows = (
        np.array([[np.cos(turn) - c * np.tan(slant), a * np.tan(slant) + np.sin(turn)], [-c, a]])
        / scale
    )
    centre = np.array(placing.get("center", np.array(image.size) / 2))
    shares = [placing.get(f"translate_{axis}", 0) for axis in "xy"]
    x, y = centre + np.rint(np.multiply(shares, image.size))
    matrix = np.column_stack([rows, centre - rows[:, 0] * x - rows[:, 1] * y]).ravel()
    method = Image.Resampling[filter.upper()]
    return image.transform(image.size, Image.AFFINE, matrix, method, fillcolor=colour(image, fill))


def hue(image, shift):
    if image.mode == "L":
        return image
    turned = np.asarray(image.convert("HSV")) + np.uint8([int(shift * 255) % 256, 0, 0])
    return Image.frombytes("HSV", image.size, turned).convert("RGB")


def gamma(image, gamma, gain=1):
    levels = [min(int(255.999 * gain * (level / 255) ** gamma), 255) for level in range(256)]
    return image.point(levels * len(image.getbands()))


def convert(image, to, source):
    modes = {"hsv": "HSV", "ycbcr": "YCbCr"}
    bands = image.split()[:: -1 if source == "bgr" else 1]
    image = Image.merge(modes.get(source, "RGB"), bands).convert("RGB")
    if to != "lab":
        bands = image.convert(modes.get(to, "RGB")).split()
        return Image.merge("RGB", bands[:: -1 if to == "bgr" else 1])
    encoded = np.arange(256) / 255
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    to_xyz = np.array(
        [
            [0.412453, 0.35758, 0.180423],
            [0.212671, 0.71516, 0.072169],
            [0.019334, 0.119193, 0.950227],
        ]
    )
    xyz = linear[np.asarray(image)] @ to_xyz.T / [0.95047, 1, 1.08883]
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), 2, 0)
    return from_floats(np.dstack([(116 * y - 16) * 2.55, 500 * (x - y) + 128, 200 * (y - z) + 128]))


def color_matrix(image, matrix):
    rows = np.array([[*row, 0][:4] for row in matrix], float)
    return from_floats(np.asarray(image) @ rows[:, :3].T + rows[:, 3])


def convolve(image, kernel):
    rows, columns = np.shape(kernel)
    padded = np.asarray(pad(image, [columns // 2, rows // 2], "reflect"), float)
    return from_floats(
        sum(
            weight * padded[y : y + image.height, x : x + image.width]
            for (y, x), weight in np.ndenumerate(kernel)
        )
    )


def gaussian_blur(image, sigma, kernel_size=None):
    radius = kernel_size // 2 if kernel_size else int(np.ceil(3 * sigma))
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return convolve(image, np.outer(bell, bell) / bell.sum() ** 2)


PIXEL_OPS = {
    **{f.__name__: f for f in (resize, crop, center_crop, flip, pad, letterbox, rotate, affine)},
    **{f.__name__: f for f in (hue, gamma, convert, color_matrix, convolve, gaussian_blur)},
    **{
        name: getattr(ImageOps, name) for name in ("invert", "autocontrast", "equalize", "solarize")
    },
    "posterize": lambda image, bits: image.point(lambda level: level >> 8 - bits << 8 - bits),
    "brightness": lambda image, factor: ImageEnhance.Brightness(image).enhance(factor),
    "contrast": lambda image, factor: ImageEnhance.Contrast(image).enhance(factor),
    "saturation": lambda image, factor: ImageEnhance.Color(image).enhance(factor),
    "sharpness": lambda image, factor: ImageEnhance.Sharpness(image).enhance(factor),
    "grayscale": lambda image, channels=1: image.convert("L").convert(
        "L" if channels == 1 else "RGB"
    ),
}


def apply_pixel_ops(image, ops, is_mask):
    space, fill = "rgb", 0
    for op in ops:
        name, parameters = op["op"], {key: value for key, value in op.items() if key != "op"}
        if is_mask and name in ("resize", "letterbox", "rotate", "affine"):
            parameters["filter"] = "nearest"
        if name in ("pad", "letterbox", "rotate", "affine"):
            parameters.setdefault("fill", fill)
        if name == "convert":
            parameters["source"], space = space, op["to"]
        if name == "normalize":
            fill = np.rint(np.multiply(op["mean"], 255)).astype(int)
        if name not in ("normalize", "standardize", "erase"):
            image = PIXEL_OPS[name](image, **parameters)
    return image


def evaluate(spec, path, ops=None):
    ops = spec["ops"] if ops is None else ops
    settings = spec.get("input", {})
    image = apply_pixel_ops(load(path, **settings), ops, settings.get("mode") == "index")
    output = {"dtype": "float32", "layout": "chw", **spec.get("output", {})}
    values = np.array(image).reshape(image.height, image.width, -1)
    if "float" in output["dtype"]:
        values = values / np.float32(255)
    for op in ops:
        if op["op"] == "normalize":
            values = (values - np.float32(op["mean"])) / np.float32(op["std"])
        if op["op"] == "standardize":
            values = values.astype(float)
            values = (values - values.mean((0, 1))) / np.maximum(values.std((0, 1)), 1 / 255)
    for op in ops:
        if op["op"] == "erase":
            values[op["top"] :, op["left"] :][: op["height"], : op["width"]] = np.float32(
                op["value"]
            )
    values = values.astype(output["dtype"])
    return values.transpose(2, 0, 1) if output["layout"] == "chw" else values


def check(spec, files, device, replay=False, tolerance=0, evaluate=evaluate):
    """Runs the spec, and compares every row with its ops or, to replay, with its trace."""
    flags = ["--format", "files"] if len(set(files)) == len(files) else []
    output = Output({**spec, "pillow": PILLOW}, *files, *flags, device=device)
    assert output.paths == files
    for row, path, line in zip(output.images, files, output.trace, strict=True):
        expected = evaluate(spec, path, line["ops"] if replay else None)
        assert (row.dtype, row.shape) == (expected.dtype, expected.shape), (path, line["ops"])
        assert np.abs(row.astype(float) - expected).max() <= tolerance, (path, line["ops"])
    assert output.report["processed_on_device"] == (0 if device == "cpu" else len(files))
    return output


def check_decoding(files, device="cpu", tolerance=0, evaluate=evaluate, **settings):
    """Whole pictures, and then random parts of them. Returns the report of the former."""
    whole = {"input": settings, "ops": [], "output": {"dtype": "uint8"}}
    report = check(whole, files, device, tolerance=tolerance, evaluate=evaluate).report
    part = {"op": "random_resized_crop", "size": 24, "scale": [0.02, 0.5], "filter": "nearest"}
    check({**whole, "ops": [part]}, files * 3, device, True, tolerance, evaluate)
    return report


def evaluate_as(twins):
    """An `evaluate` for files that Pillow misreads: each has a twin that holds the same picture."""
    return lambda spec, path, ops: evaluate(spec, twins[path], ops)
