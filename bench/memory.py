"""Shows peak memory as the number of images grows, with and without huge files among them."""

import json
import multiprocessing
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

from harness import DISCARD, find_devices, find_photos, listed, make_parser, repeated, run_program
from workloads import make_files, open_photo

COUNTS = (10_000, 100_000)
LIMITS = {"cpu": "384M", "gpu": "1G"}
HUGE_FILES: dict[str, dict[str, Any]] = {
    "a.jpg": {},
    "b.jpg": {"progressive": True},
    "c.png": {"compress_level": 1},
}
SPEC = {"ops": [{"op": "resize", "size": [64, 64]}]}


def save_huge(photo: str, path: Path) -> None:
    huge = open_photo(photo).resize((10_000, 10_000), Image.Resampling.NEAREST)
    huge.save(path, **HUGE_FILES[path.name])


def resident_mebibytes(paths: list[str], device: str, scratch: Path) -> float:
    options = ["--device", device, "--memory", LIMITS[device], "--report", scratch / "report"]
    run_program("run", scratch / "spec.json", *listed(paths, scratch), *DISCARD, *options)
    return float(json.loads((scratch / "report").read_text())["peak_memory"]["resident"] / 2**20)


def main() -> None:
    photos = find_photos(make_parser(__doc__).parse_args().photos)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "spec.json").write_text(json.dumps(SPEC))
        small, huge = make_files("64x64", photos, scratch), [scratch / file for file in HUGE_FILES]
        with multiprocessing.get_context("fork").Pool() as pool:
            pool.starmap(save_huge, [(photos[0], path) for path in huge])
        for device in find_devices():
            for title, extra in (("thumbnails", []), ("with huge files", list(map(str, huge)))):
                lists = [[*repeated(small, count // 2), *extra] * 2 for count in COUNTS]
                peaks = [f"{resident_mebibytes(paths, device, scratch):.0f} MiB" for paths in lists]
                print(f"{title}, {device} under {LIMITS[device]}: {', '.join(peaks)}", flush=True)


if __name__ == "__main__":
    main()
