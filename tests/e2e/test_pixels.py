"""Every result is Pillow's, bit for bit."""

import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFile, PngImagePlugin

from harness import NORMALIZE, ROOT, THUMBNAIL, UINT8, Output, gpuprep
from pictures import exif_with, picture, png_chunk, save, write_png
from pillow_reference import check

FILTERS = ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
WHOLE = {"ops": [{"op": "crop", "top": 0, "left": 0, "height": 72, "width": 72}], "output": UINT8}


def test_the_main_job_is_exact_and_decoded_on_the_device(photos, device):
    ops = [{"op": "resize", "size": 256}, {"op": "center_crop", "size": 224}, NORMALIZE]
    output = check({"ops": ops}, photos, device)
    assert output.report["decoded_on_device"] == (0 if device == "cpu" else len(photos))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("size", [[23, 30], [130, 7], [1, 1]])
def test_filters(awkward, device, name, size):
    check(
        {"ops": [{"op": "resize", "size": size, "filter": name}], "output": UINT8}, awkward, device
    )


@pytest.mark.parametrize("sizing", [{"size": 20}, {"size": 20, "max_size": 25}, {"max_size": 21}])
@pytest.mark.parametrize("rounding", ["even", "down"])
def test_aspect_ratio_and_centring(awkward, device, sizing, rounding):
    ops = [{"op": "resize", **sizing}, {"op": "center_crop", "size": [23, 16], "round": rounding}]
    check({"ops": ops, "output": UINT8}, awkward, device)


@pytest.mark.parametrize(
    ("pillow", "size", "vertical_first"),
    [
        (None, (40, 90), False),
        (13, (40, 90), True),
        (None, (30, 3001), True),
        (13, (90, 40), False),
        (12.3, (40, 90), False),
        (13.1, (40, 90), True),
    ],
)
def test_the_order_of_passes_follows_the_pillow_version(pillow, size, vertical_first):
    image = Image.open(save("a.png", *size))
    orders = [image.resize(between, Image.BILINEAR) for between in ((20, size[1]), (size[0], 20))]
    results = [np.asarray(order.resize((20, 20), Image.BILINEAR)) for order in orders]
    assert not np.array_equal(*results)
    spec = {"ops": [{"op": "resize", "size": [20, 20]}], "output": {**UINT8, "layout": "hwc"}}
    output = Output({**spec, "pillow": pillow}, "a.png")
    assert np.array_equal(output.images[0], results[vertical_first])


@pytest.mark.parametrize(
    ("op", "before", "since"),
    [
        ({"op": "brightness", "factor": 0.5}, [0, 9], [1, 10]),
        ({"op": "contrast", "factor": 0.5}, [5, 14], [6, 15]),
        ({"op": "autocontrast"}, [0, 254], [0, 255]),
    ],
)
def test_rounding_follows_the_pillow_version(device, op, before, since):
    Image.fromarray(np.uint8([[1, 19]])).save("a.png")
    for pillow, expected in [(None, before), (13, before), (13.1, since)]:
        spec = {"ops": [op], "output": UINT8, "pillow": pillow}
        assert Output(spec, "a.png", device=device).images[0, 0, 0].tolist() == expected


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int32"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("mode", ["rgb", "gray"])
def test_dtypes_and_layouts(awkward, device, dtype, layout, mode):
    normalize = NORMALIZE if mode == "rgb" else {"op": "normalize", "mean": 0.4, "std": 0.3}
    ops = [normalize] * ("float" in dtype) + [{"op": "resize", "size": [33, 35]}]
    spec = {"input": {"mode": mode}, "ops": ops, "output": {"dtype": dtype, "layout": layout}}
    check(spec, awkward[-4:], device)


def test_any_region_of_a_jpeg_equals_that_part_of_the_whole(photos, device):
    ops = [{"op": "crop", "top": [0, 280], "left": [0, 405], "height": 19, "width": 5}]
    progressive = save("p.jpg", 410, 290, progressive=True)
    files = [photos[1], photos[2], photos[6], photos[7], progressive] * 25
    check({"ops": ops, "output": UINT8}, files, device, replay=True)


@pytest.mark.parametrize("progressive", [False, True])
def test_each_kind_of_jpeg_that_the_host_decodes_in_its_own_way(progressive, monkeypatch):
    monkeypatch.setattr(ImageFile, "MAXBLOCK", 1 << 22)  # a progressive file must fit
    kinds = [{"subsampling": subsampling} for subsampling in range(3)]
    kinds += [{"mode": "L"}, {"mode": "CMYK"}, {"keep_rgb": True}, {"restart_marker_blocks": 5}]
    files = [
        save(f"{n}_{quality}.jpg", 403, 297, quality=quality, progressive=progressive, **kind)
        for n, kind in enumerate(kinds)
        for quality in (40, 100)
    ]
    ops = [{"op": "crop", "top": [0, 200], "left": [0, 250], "height": 97, "width": 153}]
    check({"ops": ops, "output": UINT8}, files * 3, "cpu", replay=True)


def test_the_portable_loops_are_exact_too(photos, monkeypatch):
    monkeypatch.setenv("GPUPREP_CPU", "portable")
    check({"ops": [{"op": "resize", "size": [50, 61], "filter": "bicubic"}]}, photos, "cpu")


def test_files_that_the_device_declines_join_the_same_batch(device):
    files = [
        save("baseline.jpg"),
        save("progressive.jpg", progressive=True),
        save("cmyk.jpg", mode="CMYK"),
        save("rgb.jpg", keep_rgb=True),
        save("really_png.jpg", format="PNG"),
        save("really_jpeg.png", format="JPEG"),
    ]
    assert check(WHOLE, files, device).report["decoded_on_device"] == (0 if device == "cpu" else 2)


@pytest.mark.parametrize("rule", ["exif", "ignore"])
def test_orientation(device, rule):
    files = [save(f"{n}.{e}", exif=exif_with(n)) for n in range(10) for e in ("jpg", "png")]
    output = check({**WHOLE, "input": {"orientation": rule}}, files, device)
    assert output.report["turned"] == (14 if rule == "exif" else 0)
    assert ("14 turned upright" in output.stderr) == (rule == "exif")


def test_orientation_wherever_pillow_finds_it():
    xmp = b'<rdf:Description tiff:Orientation="6"/>'
    exif = exif_with(8).tobytes()
    texts = [PngImagePlugin.PngInfo() for _ in range(2)]
    texts[0].add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
    texts[1].add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n", zip=True)
    rows = [bytes(row) for row in np.asarray(picture(9, 5, mode="L"))]
    files = [
        save("xmp.jpg", xmp=xmp),
        save("both.jpg", xmp=xmp, exif=exif_with(3)),
        save("xmp.png", pnginfo=texts[0]),
        save("hex.png", pnginfo=texts[1]),
        write_png("late.png", 9, 5, 8, 0, rows, after=png_chunk(b"eXIf", exif[6:])),
    ]
    assert check(WHOLE, files, "cpu").report["turned"] == len(files)


def test_bad_metadata_never_fails_a_good_picture():
    rows = [bytes(row) for row in np.asarray(picture(9, 5, mode="L"))]
    junk = png_chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(b"zz")[:-3])
    files = [
        save("a.jpg", exif=b"Exif\0\0MM\0*\xff\xff\xff\xf0"),
        write_png("a.png", 9, 5, 8, 0, rows, after=junk),
    ]
    clean = [save("b.jpg"), write_png("b.png", 9, 5, 8, 0, rows)]
    assert np.array_equal(Output(WHOLE, *files).images, Output(WHOLE, *clean).images)


@pytest.mark.filterwarnings("ignore:Palette images")
@pytest.mark.parametrize("alpha", [[255, 255, 255], [3, 130, 250], "drop"])
def test_png_kinds(device, alpha):
    files = [save(f"{mode}.png", mode=mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    files.append(save("clear_index.png", mode="P", transparency=bytes(range(0, 200, 2))))
    files.append(save("clear_colour.png", transparency=picture(40, 30).getpixel((3, 3))))
    rng = np.random.default_rng(0)
    for depth, colour_type, channels in [(16, 0, 1), (16, 2, 3), (16, 6, 4), (2, 0, 1), (4, 0, 1)]:
        rows = [rng.bytes(channels * depth) for _ in range(20)]
        files.append(write_png(f"{depth}_{colour_type}.png", 8, 20, depth, colour_type, rows))
    whole = np.asarray(picture(37, 29))
    starts = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
    rows = [
        row.tobytes() for y, x, dy, dx in [*starts, (1, 0, 2, 1)] for row in whole[y::dy, x::dx]
    ]
    files.append(write_png("interlaced.png", 37, 29, 8, 2, rows, interlaced=True))
    report = check({**WHOLE, "input": {"alpha": alpha}}, files, device).report
    assert (report["flattened"], report["narrowed"]) == (0 if alpha == "drop" else 5, 3)


@pytest.mark.parametrize(("colour_type", "channels"), [(0, 1), (2, 3), (6, 4)])
def test_every_png_filter(colour_type, channels):
    rng = np.random.default_rng(0)
    rows = [
        rng.choice(np.uint8([0, 0, 1, 2, 128, 255]), 61 * channels).tobytes() for _ in range(60)
    ]
    path = write_png("a.png", 61, 60, 8, colour_type, rows, filters=rng.integers(0, 5, 60))
    ops = [{"op": "crop", "top": [0, 30], "left": [0, 30], "height": 31, "width": 31}]
    check({"ops": ops, "output": UINT8}, [path] * 20, "cpu", replay=True)


def test_every_level_under_every_opacity():
    level, opacity = np.meshgrid(np.arange(256, dtype=np.uint8), np.arange(256, dtype=np.uint8))
    Image.fromarray(np.dstack([level, level, level, opacity])).save("a.png")
    Image.frombytes("CMYK", (256, 256), np.dstack([level] * 3 + [opacity])).save(
        "a.jpg", quality=100
    )
    check({"input": {"alpha": [255, 1, 128]}, "ops": []}, ["a.png", "a.jpg"], "cpu")


def test_masks_keep_their_ids(device):
    spec = {"input": {"mode": "index"}, "ops": THUMBNAIL["ops"], "output": {"dtype": "int32"}}
    files = [save(f"{mode}.png", mode=mode) for mode in ("P", "L", "1")] + [save("a.jpg", mode="L")]
    check(spec, files, device)
    wide = write_png("wide.png", 1, 1, 16, 0, [b"\1\0"])
    bad = Output(spec, files[0], save("colour.png"), wide, device=device, code=3).manifest["bad"]
    assert "palette or plain grey" in bad[0]["reason"]
    assert "up to 255" in bad[1]["reason"]


@pytest.mark.parametrize("spec", sorted((ROOT / "samples").glob("*.json")), ids=lambda p: p.name)
def test_the_sample_specs_run(photos, spec):
    gpuprep("run", spec, *photos[:2])
    side = 640 if "letterbox" in spec.name else 224
    assert np.load(Path("out/images.npy")).shape == (2, 3, side, side)
