"""usage: make_seeds.py TARGET FOLDER

Writes a fuzz target's first inputs into FOLDER/seeds, and the words that mutations may insert into
FOLDER/words. A target that has no entry in SEEDS starts from nothing.
"""

import io
import json
import re
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

from PIL import Image, PngImagePlugin

import op_cases
from harness import ROOT
from pictures import exif_with, picture, png_chunk, write_png
from published_configs import HUGGING_FACE, TIMM

XMP = '<rdf:Description tiff:Orientation="6"/><tiff:Orientation>3</tiff:Orientation>'


def encode(kind, mode, size=(21, 19), **options):
    file = io.BytesIO()
    picture(*size, mode=mode).save(file, kind, **options)
    return file.getvalue()


def jpegs():
    for subsampling in range(3):
        for options in ({}, {"optimize": True, "restart_marker_blocks": 2}, {"progressive": True}):
            yield encode("JPEG", "RGB", (41, 35), subsampling=subsampling, **options)
    yield encode("JPEG", "RGB", (90, 70), quality=100, subsampling=0)
    yield encode("JPEG", "L", exif=exif_with(6), quality=3)
    yield encode("JPEG", "L", xmp=XMP.encode())
    yield encode("JPEG", "CMYK")


def png_with_text(key, text, compressed, international):
    info = PngImagePlugin.PngInfo()
    (info.add_itxt if international else info.add_text)(key, text, zip=compressed)
    return encode("PNG", "L", (3, 2), pnginfo=info)


def written_png(*arguments, **options):
    with tempfile.NamedTemporaryFile() as file:
        return Path(write_png(file.name, *arguments, **options)).read_bytes()


def pngs():
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        for level in (0, 9):  # at level 0, a mutation reaches filters and samples directly
            yield encode("PNG", mode, compress_level=level)
    yield encode("PNG", "P", transparency=3, bits=4, exif=exif_with(5))
    yield encode("PNG", "RGB", transparency=(0, 0, 0))
    hex_exif = f"\nexif\n  34\n{exif_with(8).tobytes().hex()}\n"
    for compressed in (False, True):
        yield png_with_text("XML:com.adobe.xmp", XMP, compressed, international=True)
        yield png_with_text("Raw profile type exif", hex_exif, compressed, international=False)
    yield written_png(1, 9, 16, 0, [b"\0\7"] * 9, interlaced=True)
    yield (filtered := written_png(4, 5, 8, 2, [bytes(range(12))] * 5, filters=range(5)))
    data = zlib.compress(bytes(5 * 13), 0)
    parts = (png_chunk(b"IDAT", part) for part in (data[:9], b"", data[9:-2], data[-2:]))
    yield filtered[:33] + b"".join(parts) + png_chunk(b"IEND", b"")


def images():
    yield from jpegs()
    yield from pngs()
    Image.init()
    for kind in sorted({"AVIF", "BMP", "GIF", "PPM", "TGA", "TIFF", "WEBP"} & Image.SAVE.keys()):
        for mode in ("L", "RGB", "RGBA"):
            yield encode(kind, mode, exif=exif_with(6).tobytes())
    yield encode("WEBP", "RGBA", lossless=True)
    for kind, compression in (("TIFF", "tiff_lzw"), ("TIFF", "packbits"), ("TGA", "tga_rle")):
        yield encode(kind, "P", compression=compression)


def specs():
    for path in sorted(ROOT.glob("samples/*.json")):
        yield path.read_bytes()
    others = [
        {"op": "resize", "size": 9, "max_size": 30},
        {"op": "crop", "top": 1, "left": -2, "height": 9, "width": 7},
        {"op": "center_crop", "size": 9},
        {"op": "letterbox", "size": [9, 20]},
        {"op": "flip", "p": 0.5},
        {"op": "noise", "sigma": 0.1},
        {"op": "normalize", "mean": 0.5, "std": 0.5},
        {"op": "standardize"},
        {"op": "erase", "top": 1, "left": 2, "height": 9, "width": 7, "value": "random"},
    ]
    for op in others + [op for op, _ in op_cases.ALL]:
        yield json.dumps({"input": {}, "ops": [op], "output": {}}).encode()


def configs():
    listed = {"image_processor_type": "ViTImageProcessor", "size": [9, 7], "image_std": 2}
    for config in (*HUGGING_FACE.values(), listed, TIMM, {"pretrained_cfg": TIMM}):
        yield json.dumps(config).encode()


def lists():
    yield b"cats/a.jpg\t0\ndogs/b.png\t17\n\n/photos/c.jpg\t-1\n/photos/../d.jpg\t3.0"
    yield b'\xef\xbb\xbf"a ""b"".jpg"\t"2" \r\n../c.jpg\r./d.jpg\r\n'
    yield b"a.jpg,3\n"


def archives():
    trees = [
        ["top/a/1.jpg", "top/b/c/2.PNG", "top/._x.jpg", "top/d/"],
        ["./k.jpg", "./k.cls", "../m.a.jpg"],
    ]
    for number, names in enumerate(trees):
        for kind, mode in [(tarfile.GNU_FORMAT, "w"), (tarfile.PAX_FORMAT, "w:gz")]:
            with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode, format=kind) as tar:
                for name in names:
                    (entry := tarfile.TarInfo(name)).size = 1
                    tar.addfile(entry, io.BytesIO(b"7"))
                (link := tarfile.TarInfo(names[0] + ".jpg")).type = tarfile.LNKTYPE
                link.linkname = names[0]
                tar.addfile(link)
            yield file.getvalue()[:6144]
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name in names:
                archive.writestr(zipfile.ZipInfo(name), b"7" * 20, 8 * number)
        yield file.getvalue()


def notes():
    yield b"3/8"
    yield b'cats\r\n"big dogs" \n'
    yield b"null.npy\0a/../../b.npy\0"
    recipe = '"format":"files",\n"dtype":"float32",\n"layout":"chw",\n"spec":{},\n'
    recipe += '"seed":0,\n"epoch":0,\n"view":0,\n'
    bad = '"bad":[{"index":0,"path":"/dev/null","reason":"x"}]'
    yield f'{{"generator":"gpuprep",{recipe}{bad}}}'.encode()


# For each target: its seeds, and the sources whose short string literals are its words.
SEEDS = {
    "image": (images, "codecs/*.c"),
    "spec": (specs, "ops/builtin/*.c"),
    "import": (configs, "importers/*.c"),
    "list": (lists, "io/source_list.c"),
    "archive": (archives, "io/source_archive.c"),
    "notes": (notes, "io/sidecars.c"),
}

if __name__ == "__main__":
    folder = Path(sys.argv[2])
    (folder / "seeds").mkdir(parents=True, exist_ok=True)
    seeds, sources = SEEDS.get(sys.argv[1], (list, "none"))
    for number, seed in enumerate(seeds()):
        (folder / "seeds" / str(number)).write_bytes(seed)
    code = "".join(path.read_text() for path in ROOT.glob(sources))
    words = {'"null"', '"1e999"', *re.findall(r'"[\w:]{2,30}"', code)}
    (folder / "words").write_text("\n".join(sorted(words)))
