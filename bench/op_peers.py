"""Each op as a spec, and as the other libraries do it. Those that are not installed are left out.

A peer has OpenCV decode a JPEG, or takes a PPM file's bytes as its pixels, and gives a dense
picture of its own kind. It need not give Pillow's pixels, but a shrink must be antialiased: OpenCV
does that only with its box filter.
"""

import importlib.util
import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import cv2
import numpy as np
import PIL
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

Transform: TypeAlias = Callable[[Any], Any]
Transforms: TypeAlias = dict[str, Transform]

WIDTH, HEIGHT = SIZE = 500, 375
SHRUNK, ENLARGED, BOXED = (341, 256), (682, 512), (320, 240)
SIDE, LEFT, TOP, MARGIN = 224, 138, 76, 16
ANGLE, SCALE, FACTOR, SIGMA, TAPS = 20, 1.2, 1.4, 2, 13
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
SEPIA = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]]
KERNEL = [[0.05, 0.1, 0.05], [0.1, 0.4, 0.1], [0.05, 0.1, 0.05]]
SMOOTHING = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]]) / 13
SHARPENING = (1 - FACTOR) * SMOOTHING + np.diag([0, FACTOR, 0])
SATURATING = FACTOR * np.eye(3) + (1 - FACTOR) * np.array([0.299, 0.587, 0.114])
JITTER = {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}
WARP_FILTERS = ("nearest", "bilinear", "bicubic")
RESIZE_FILTERS = (*WARP_FILTERS, "box", "lanczos")
CROP = {"top": TOP, "left": LEFT, "height": SIDE, "width": SIDE}
LEVELS = np.arange(256)
TABLES = {
    name: np.clip(levels, 0, 255).astype(np.uint8)
    for name, levels in {
        "brightness": LEVELS * FACTOR,
        "gamma": 255 * (LEVELS / 255) ** 2.2,
        "posterize": LEVELS & 0xF0,
        "solarize": np.where(LEVELS < 100, LEVELS, 255 - LEVELS),
    }.items()
}

# A name starts with the op's, unless the keys say otherwise.
CASES: dict[str, dict[str, Any]] = {
    "nothing": {"op": "flip", "p": 0},
    **{f"resize {name}": {"size": SHRUNK[1], "filter": name} for name in RESIZE_FILTERS},
    **{f"resize up {name}": {"size": ENLARGED[1], "filter": name} for name in WARP_FILTERS[1:]},
    "crop": CROP,
    "center_crop": {"size": SIDE},
    "pad": {"padding": MARGIN},
    "pad reflect": {"padding": MARGIN, "mode": "reflect"},
    "letterbox": {"size": BOXED[0]},
    "flip": {},
    "rotate 90": {"angle": 90, "expand": True},
    **{f"rotate {name}": {"angle": ANGLE, "filter": name} for name in WARP_FILTERS},
    "affine": {"scale": SCALE},
    **{name: {"factor": FACTOR} for name in ("brightness", "contrast", "saturation", "sharpness")},
    "hue": {"shift": 0.1},
    "gamma": {"gamma": 2.2},
    **{name: {} for name in ("grayscale", "invert", "autocontrast", "equalize")},
    "posterize": {"bits": 4},
    "solarize": {"threshold": 100},
    **{f"convert {space}": {"to": space} for space in ("hsv", "bgr", "ycbcr", "lab")},
    "color_matrix": {"matrix": SEPIA},
    "gaussian_blur": {"sigma": SIGMA},
    "convolve": {"kernel": KERNEL},
    "noise": {"sigma": 0.1},
    "random_resized_crop": {"size": SIDE},
    "random_crop": {"size": SIDE},
    "color_jitter": JITTER,
    "random_erase": {"p": 1},
    "rand_augment": {},
    "trivial_augment": {},
    "one_of": {"ops": [{"op": "flip"}, {"op": "equalize"}]},
    "normalize": {"mean": MEAN, "std": STD},
    "standardize": {},
    "erase": CROP,
}


def spec_of(case: str) -> dict[str, Any]:
    gives_floats = case in ("normalize", "standardize")
    output = {"dtype": "float32" if gives_floats else "uint8", "layout": "hwc"}
    return {"ops": [{"op": case.split()[0], **CASES[case]}], "output": output}


def read_pixels(path: str) -> Any:
    if path.endswith(".jpg"):
        return cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    pixels = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    with open(path, "rb", buffering=0) as file:
        file.seek(-pixels.size, os.SEEK_END)
        file.readinto(pixels.data)
    return pixels


@dataclass
class Library:
    name: str
    wrap: Callable[[Any], Any]  # from an array of height, width and channels
    transforms: Transforms
    finish: Transform = lambda picture: picture

    def apply(self, case: str, path: str) -> object:
        picture = self.wrap(read_pixels(path))
        return self.finish(picture if case == "nothing" else self.transforms[case](picture))


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def random_corner() -> tuple[int, int]:
    return random.randint(0, WIDTH - SIDE), random.randint(0, HEIGHT - SIDE)


def torchvision_transforms() -> Transforms:
    """Those that take both tensors and Pillow's images."""
    from torchvision.transforms import v2

    f = v2.functional
    return {
        "pad reflect": partial(f.pad, padding=[MARGIN], padding_mode="reflect"),
        "affine": partial(f.affine, angle=0, translate=[0, 0], scale=SCALE, shear=[0, 0]),
        "hue": partial(f.adjust_hue, hue_factor=0.1),
        "random_resized_crop": v2.RandomResizedCrop(SIDE),
        "random_crop": v2.RandomCrop(SIDE),
        "color_jitter": v2.ColorJitter(**JITTER),
        "rand_augment": v2.RandAugment(),
        "trivial_augment": v2.TrivialAugmentWide(),
        "one_of": v2.RandomChoice([f.horizontal_flip, f.equalize]),
    }


def pillow() -> Library:
    def method(name: str, *arguments: object, **keys: object) -> Transform:
        return lambda image: getattr(image, name)(*arguments, **keys)

    def erase(image: Image.Image) -> Image.Image:
        image.paste(0, box)
        return image

    box = (LEFT, TOP, LEFT + SIDE, TOP + SIDE)
    filters = {name: Image.Resampling[name.upper()] for name in RESIZE_FILTERS}
    transforms: Transforms = {
        **(torchvision_transforms() if is_installed("torchvision") else {}),
        **{f"resize {name}": method("resize", SHRUNK, f) for name, f in filters.items()},
        **{f"resize up {name}": method("resize", ENLARGED, f) for name, f in filters.items()},
        **{f"rotate {name}": method("rotate", ANGLE, filters[name]) for name in WARP_FILTERS},
        **{name: method("point", table.tolist() * 3) for name, table in TABLES.items()},
        **dict.fromkeys(("crop", "center_crop"), method("crop", box)),
        "pad": partial(ImageOps.expand, border=MARGIN),
        "letterbox": partial(ImageOps.pad, size=(BOXED[0],) * 2, method=filters["bilinear"]),
        "flip": ImageOps.mirror,
        "rotate 90": method("rotate", 90, expand=True),
        "contrast": lambda image: ImageEnhance.Contrast(image).enhance(FACTOR),
        "saturation": lambda image: ImageEnhance.Color(image).enhance(FACTOR),
        "sharpness": lambda image: ImageEnhance.Sharpness(image).enhance(FACTOR),
        "grayscale": method("convert", "L"),
        "invert": ImageOps.invert,
        "autocontrast": ImageOps.autocontrast,
        "equalize": ImageOps.equalize,
        "convert hsv": method("convert", "HSV"),
        "convert ycbcr": method("convert", "YCbCr"),
        "color_matrix": method("convert", "RGB", tuple(x for row in SEPIA for x in (*row, 0))),
        "gaussian_blur": method("filter", ImageFilter.GaussianBlur(SIGMA)),
        "convolve": method("filter", ImageFilter.Kernel((3, 3), np.ravel(KERNEL).tolist())),
        "erase": erase,
    }
    name = "Pillow-SIMD" if "post" in PIL.__version__ else "Pillow"
    return Library(name, partial(Image.frombytes, "RGB", SIZE), transforms)


def torchvision() -> Library:
    import torch
    from torchvision.transforms import InterpolationMode, v2

    def resize(size: tuple[int, int], name: str) -> Transform:
        return partial(f.resize, size=size[::-1], interpolation=InterpolationMode(name))

    def standardize(picture: Any) -> Any:
        values = picture.float()
        deviation, mean = torch.std_mean(values, (1, 2), correction=0, keepdim=True)
        return values.sub_(mean).div_(deviation)

    def make_dense(picture: Any) -> Any:
        is_dense = picture.is_contiguous() or picture.permute(1, 2, 0).is_contiguous()
        return picture if is_dense else picture.clone()

    torch.set_num_threads(1)
    f = v2.functional
    transforms: Transforms = {
        **torchvision_transforms(),
        **{f"resize {name}": resize(SHRUNK, name) for name in WARP_FILTERS},
        **{f"resize up {name}": resize(ENLARGED, name) for name in WARP_FILTERS},
        **{
            f"rotate {name}": partial(f.rotate, angle=ANGLE, interpolation=InterpolationMode(name))
            for name in WARP_FILTERS[:2]
        },
        **{
            name: partial(getattr(f, f"adjust_{name}"), **{f"{name}_factor": FACTOR})
            for name in ("brightness", "contrast", "saturation", "sharpness")
        },
        **{name: getattr(f, name) for name in ("invert", "autocontrast", "equalize")},
        **dict.fromkeys(("crop", "center_crop"), partial(f.crop, **CROP)),
        "pad": partial(f.pad, padding=[MARGIN]),
        "letterbox": v2.Compose([resize(BOXED, "bilinear"), v2.CenterCrop(BOXED[0])]),
        "flip": f.horizontal_flip,
        "rotate 90": partial(torch.rot90, dims=(1, 2)),
        "gamma": partial(f.adjust_gamma, gamma=2.2),
        "grayscale": f.rgb_to_grayscale,
        "posterize": partial(f.posterize, bits=4),
        "solarize": partial(f.solarize, threshold=100),
        "convert bgr": partial(f.permute_channels, permutation=[2, 1, 0]),
        "gaussian_blur": partial(f.gaussian_blur, kernel_size=TAPS, sigma=SIGMA),
        "noise": v2.Compose([v2.ToDtype(torch.float32, True), v2.GaussianNoise(sigma=0.1)]),
        "random_erase": v2.RandomErasing(1, inplace=True),
        "normalize": v2.Compose([v2.ToDtype(torch.float32, True), v2.Normalize(MEAN, STD, True)]),
        "standardize": standardize,
        "erase": partial(f.erase, i=TOP, j=LEFT, h=SIDE, w=SIDE, v=torch.zeros(1), inplace=True),
    }
    return Library(
        "torchvision", lambda a: torch.from_numpy(a).permute(2, 0, 1), transforms, make_dense
    )


def opencv() -> Library:
    def call(function: Callable[..., Any], *arguments: object, **keys: object) -> Transform:
        return lambda picture: function(picture, *arguments, **keys)

    def warp(angle: float, scale: float, name: str) -> Transform:
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle, scale)
        return call(cv2.warpAffine, matrix, SIZE, flags=filters[name])

    def look_up(picture: Any, levels: Any) -> Any:
        """`levels` has a row for each level, and one column or three."""
        return cv2.LUT(picture, np.clip(levels, 0, 255).astype(np.uint8).reshape(256, 1, -1))

    def crop(picture: Any, left: int = LEFT, top: int = TOP) -> Any:
        return picture[top : top + SIDE, left : left + SIDE]

    def erase(picture: Any) -> Any:
        crop(picture)[:] = 0
        return picture

    def contrast(picture: Any) -> Any:
        mean = cv2.mean(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))[0]
        return look_up(picture, mean + (LEVELS - mean) * FACTOR)

    def hue(picture: Any) -> Any:
        turned = cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL), hue_table)
        return cv2.cvtColor(turned, cv2.COLOR_HSV2RGB_FULL)

    def stretch(plane: Any) -> Any:
        return cv2.normalize(plane, plane, 0, 255, cv2.NORM_MINMAX)

    def on_planes(function: Transform) -> Transform:
        return lambda picture: cv2.merge([function(plane) for plane in cv2.split(picture)])

    def noise(picture: Any) -> Any:
        drawn = cv2.randn(np.empty(picture.shape, np.int16), (0,) * 3, (25.5,) * 3)
        return cv2.add(picture, drawn, dtype=cv2.CV_8U)

    def normalize(picture: Any, mean: Any, deviation: Any) -> Any:
        values = (LEVELS[:, None, None] - np.ravel(mean)) / np.ravel(deviation)
        return cv2.LUT(picture, values.astype(np.float32))

    cv2.setNumThreads(0)
    filters = {
        "nearest": cv2.INTER_NEAREST,
        "bilinear": cv2.INTER_LINEAR,
        "bicubic": cv2.INTER_CUBIC,
    }
    spaces = {"hsv": "HSV_FULL", "bgr": "BGR", "ycbcr": "YCrCb", "lab": "Lab"}
    hue_table = (LEVELS[:, None, None] + [25, 0, 0]).astype(np.uint8)
    transforms: Transforms = {
        **{
            f"resize up {n}": call(cv2.resize, ENLARGED, interpolation=f)
            for n, f in filters.items()
        },
        **{f"rotate {name}": warp(ANGLE, 1, name) for name in filters},
        **{name: call(cv2.LUT, table) for name, table in TABLES.items()},
        **{
            f"convert {space}": call(cv2.cvtColor, getattr(cv2, f"COLOR_RGB2{code}"))
            for space, code in spaces.items()
        },
        **dict.fromkeys(("crop", "center_crop"), crop),
        "resize nearest": call(cv2.resize, SHRUNK, interpolation=cv2.INTER_NEAREST),
        "resize box": call(cv2.resize, SHRUNK, interpolation=cv2.INTER_AREA),
        "pad": call(cv2.copyMakeBorder, *[MARGIN] * 4, cv2.BORDER_CONSTANT),
        "pad reflect": call(cv2.copyMakeBorder, *[MARGIN] * 4, cv2.BORDER_REFLECT_101),
        "flip": call(cv2.flip, 1),
        "rotate 90": call(cv2.rotate, cv2.ROTATE_90_COUNTERCLOCKWISE),
        "affine": warp(0, SCALE, "nearest"),
        "brightness": call(cv2.convertScaleAbs, alpha=FACTOR),
        "contrast": contrast,
        "saturation": call(cv2.transform, SATURATING),
        "sharpness": call(cv2.filter2D, -1, SHARPENING),
        "hue": hue,
        "grayscale": call(cv2.cvtColor, cv2.COLOR_RGB2GRAY),
        "invert": cv2.bitwise_not,
        "autocontrast": on_planes(stretch),
        "equalize": on_planes(cv2.equalizeHist),
        "color_matrix": call(cv2.transform, np.array(SEPIA)),
        "gaussian_blur": call(cv2.GaussianBlur, (TAPS, TAPS), SIGMA),
        "convolve": call(cv2.filter2D, -1, np.array(KERNEL)),
        "noise": noise,
        "random_crop": lambda picture: crop(picture, *random_corner()),
        "normalize": call(normalize, np.multiply(MEAN, 255), np.multiply(STD, 255)),
        "standardize": lambda picture: normalize(picture, *cv2.meanStdDev(picture)),
        "erase": erase,
    }
    return Library("OpenCV", lambda array: array, transforms, np.ascontiguousarray)


def pyvips() -> Library:
    vips = importlib.import_module("pyvips")

    def call(name: str, *arguments: object, **keys: object) -> Transform:
        return lambda image: getattr(image, name)(*arguments, **keys)

    def to_bytes(transform: Transform) -> Transform:
        return lambda image: transform(image).cast("uchar")

    def resize(size: tuple[int, int], name: str) -> Transform:
        return call("resize", size[0] / WIDTH, vscale=size[1] / HEIGHT, kernel=kernels[name])

    def rotate(name: str) -> Transform:
        rotated = call("rotate", ANGLE, interpolate=vips.Interpolate.new(name))
        return lambda image: rotated(image).gravity("centre", *SIZE)

    def convolve(kernel: Any) -> Transform:
        mask = vips.Image.new_from_list(np.rint(np.multiply(kernel, 64)).tolist(), scale=64)
        return call("conv", mask, precision="integer")

    def wrap(array: Any) -> Any:
        return vips.Image.new_from_memory(array.data, *SIZE, 3, "uchar")

    vips.cache_set_max(0)
    vips.concurrency_set(1)
    kernels = {
        "nearest": "nearest",
        "bilinear": "linear",
        "bicubic": "cubic",
        "lanczos": "lanczos3",
    }
    padded = (MARGIN, MARGIN, WIDTH + 2 * MARGIN, HEIGHT + 2 * MARGIN)
    transforms: Transforms = {
        **{f"resize {name}": resize(SHRUNK, name) for name in kernels},
        **{f"resize up {name}": resize(ENLARGED, name) for name in kernels},
        **{f"rotate {name}": rotate(name) for name in WARP_FILTERS},
        **{
            name: call("maplut", vips.Image.new_from_memory(table.data, 256, 1, 1, "uchar"))
            for name, table in TABLES.items()
        },
        **dict.fromkeys(("crop", "center_crop"), call("crop", LEFT, TOP, SIDE, SIDE)),
        "pad": call("embed", *padded),
        "pad reflect": call("embed", *padded, extend="mirror"),
        "flip": call("fliphor"),
        "rotate 90": call("rot270"),
        "sharpness": convolve(SHARPENING),
        "invert": call("invert"),
        "equalize": call("hist_equal"),
        "convert hsv": call("sRGB2HSV"),
        "convert lab": call("colourspace", "lab", source_space="srgb"),
        "color_matrix": to_bytes(call("recomb", SEPIA)),
        "gaussian_blur": call("gaussblur", SIGMA, min_ampl=0.01),
        "convolve": convolve(KERNEL),
    }
    return Library("pyvips", wrap, transforms, call("write_to_memory"))


def find_libraries() -> list[Library]:
    makers = {"PIL": pillow, "torchvision": torchvision, "cv2": opencv, "pyvips": pyvips}
    return [make() for module, make in makers.items() if is_installed(module)]
