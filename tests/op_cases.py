"""Every op with awkward parameters, and how many levels it may be off."""

from harness import NORMALIZE


def case(name, tolerance=0, **parameters):
    return {"op": name, **parameters}, tolerance


BORDERS = ["constant", "edge", "reflect", "symmetric"]
WARP_FILTERS = {"nearest": 0, "bilinear": 1, "bicubic": 1}
AFFINES = [
    {"angle": [-40, 40], "scale": [0.5, 2], "shear_x": [-20, 20], "shear_y": [-9, 9]},
    {"scale": [0.3, 3], "translate_x": [-0.3, 0.3], "translate_y": 0.25},
    {"shear_x": 45, "center": [0, 3]},
    {"angle": 90, "scale": 0.01},
]

GEOMETRY = [
    *(case("pad", padding=[1, 40, 2, 9], mode=mode, fill=77) for mode in BORDERS),
    case("pad", padding=[3, 0]),
    *(case("rotate", off, angle=[-360, 360], filter=f, fill=9) for f, off in WARP_FILTERS.items()),
    *(case("rotate", angle=a, expand=e) for a in (45, 90, -90, 180) for e in (False, True)),
    *(case("affine", off, filter=f, **more) for f, off in WARP_FILTERS.items() for more in AFFINES),
    case("random_crop", size=20, padding=2, pad_if_needed=True, padding_mode="reflect"),
]
POINT = [
    *(
        case(name, factor=f)
        for name in ("brightness", "contrast", "saturation")
        for f in ([0, 1], [1, 3])
    ),
    case("hue", shift=[-0.5, 0.5]),
    case("gamma", gamma=[0.2, 3], gain=[0.5, 1.5]),
    case("grayscale"),
    case("grayscale", channels=3),
    case("invert"),
    case("autocontrast"),
    case("equalize"),
    case("posterize", bits=[0, 8]),
    case("solarize", threshold=[0, 255]),
]
COLOUR = [
    *(case("convert", to=space) for space in ("hsv", "bgr", "ycbcr")),
    case("convert", 1, to="lab"),
    case("color_matrix", 1, matrix=[[0.3, 0.5, 0.2, 10], [0, 1, 0, -5], [-1, 1, 1, 0]]),
]
NEIGHBOURS = [
    case("sharpness", factor=[0, 3]),
    case("gaussian_blur", 1, sigma=[0.1, 2]),
    case("gaussian_blur", 1, sigma=2, kernel_size=[1, 9]),
    case("convolve", 1, kernel=[[0, -1, 0], [-1, 5, -1], [0, -1, 0.3]]),
    case("convolve", 1, kernel=[[0.1, 0.2, 0.3, 0.4]]),
]
RANDOM = [
    case("random_resized_crop", size=[31, 17], filter="bicubic"),
    case("color_jitter", brightness=0.4, contrast=[0.2, 0.9], saturation=0.4, hue=0.1),
    case("rand_augment", num_ops=4, magnitude=[0, 30]),
    case("trivial_augment", fill=128),
    case("random_erase", value=7, p=1),
    case("one_of", ops=[{"op": "grayscale"}, {"op": "invert", "p": 0.5}, {"op": "rand_augment"}]),
]
ALL = GEOMETRY + POINT + COLOUR + NEIGHBOURS + RANDOM
EXACT_IN_ANY_ORDER = [
    op
    for op, off in GEOMETRY + POINT + RANDOM
    if not off and op["op"] != "random_erase" and op != {"op": "grayscale"}
]
EXACT_IN_ANY_ORDER += [{"op": "flip"}, {"op": "sharpness", "factor": [0, 3]}, NORMALIZE]


def name_of(value):
    return value["op"] if isinstance(value, dict) else None
