"""Times each op alone, beside the fastest library that has it, in images a second.

Both sides read copies of the photos at one size from files, on every core, and are timed without
their start-up. The row `nothing` shows what reading and handing over a picture cost.
"""

import ctypes
import functools
import json
import math
import multiprocessing
import tempfile
from pathlib import Path

import op_peers
from PIL import Image

import harness

PHOTO_COUNT, TRIAL_COUNT = 32, 8
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Otherwise malloc may hand each picture back to the kernel, and peers would time that."""
    for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
        ctypes.CDLL(None).mallopt(option, 32 << 20)


def copy_photos(photos: list[str], folder: Path, extension: str) -> list[str]:
    folder.mkdir()
    paths = [str(folder / f"{number}.{extension}") for number in range(PHOTO_COUNT)]
    for photo, path in zip(harness.repeated(photos, PHOTO_COUNT), paths, strict=True):
        Image.open(photo).convert("RGB").resize(op_peers.SIZE).save(path, quality=95)
    return paths


@functools.cache
def libraries() -> dict[str, op_peers.Library]:
    return {library.name: library for library in op_peers.find_libraries()}


def find_fastest_peer(case: str, paths: list[str]) -> str | None:
    """By a few calls of each, without the two slowest."""

    def cost(name: str) -> float:
        apply = functools.partial(libraries()[name].apply, case)
        try:
            return sum(sorted(harness.time_call(apply, path) for path in paths[:TRIAL_COUNT])[:-2])
        except Exception as error:  # older versions lack some forms
            print(f"{name} is left out of {case}: {error}", flush=True)
            return math.inf

    able = [name for name, it in libraries().items() if case in ("nothing", *it.transforms)]
    return min(able, key=cost, default=None)


def time_peer(name: str, case: str, paths: list[str], seconds: float) -> float:
    apply = functools.partial(libraries()[name].apply, case)
    return harness.rate_on_every_core(apply, paths, seconds)


class Runs:
    """Runs of gpuprep on one device."""

    def __init__(self, device: str, scratch: Path, seconds: float) -> None:
        self.device, self.scratch, self.seconds = device, scratch, seconds
        self.arguments = [scratch / "spec.json", scratch / "photos", "--device", device]
        self.epochs = 0

    def rate(self, case: str) -> float:
        (self.scratch / "spec.json").write_text(json.dumps(op_peers.spec_of(case)))
        # A GPU is slow to start, and bound by copies whatever the op, so one count serves for all.
        if self.device == "cpu" or not self.epochs:
            self.epochs, _ = harness.epochs_for(self.seconds, *self.arguments)
        path = self.scratch / "report.json"
        options = [*harness.DISCARD, "--epochs", self.epochs, "--report", path]
        harness.run_program("run", *self.arguments, *options)
        report = json.loads(path.read_text())
        return float(report["images"] / report["processing_seconds"])


def main() -> None:
    parser = harness.make_parser(__doc__, seconds=0.5)
    parser.add_argument("--ops", nargs="+", default=[""], help="how the rows' names start")
    parser.add_argument(
        "--devices", nargs="+", help="by default the CPU, and a GPU if there is one"
    )
    parser.add_argument(
        "--files", choices=["jpg", "ppm"], default="jpg", help="ppm leaves out decoding"
    )
    arguments = parser.parse_args()
    cases = [case for case in op_peers.CASES if case.startswith(tuple(arguments.ops))]
    devices = arguments.devices or harness.find_devices()
    print(f"{op_peers.WIDTH}x{op_peers.HEIGHT} pixels; the peers are {', '.join(libraries())}")
    keep_freed_memory()

    with tempfile.TemporaryDirectory() as scratch:
        paths = copy_photos(
            harness.find_photos(arguments.photos), Path(scratch, "photos"), arguments.files
        )
        # In other processes, since a library's threads would not survive the forks that follow.
        with multiprocessing.get_context("fork").Pool(harness.CORES) as pool:
            fastest = pool.map(functools.partial(find_fastest_peer, paths=paths), cases, 1)
        runs = [Runs(device, Path(scratch), arguments.seconds) for device in devices]
        for case, peer in zip(cases, fastest, strict=True):
            ours = {run.device: run.rate(case) for run in runs}
            peers = {peer: time_peer(peer, case, paths, arguments.seconds)} if peer else {}
            harness.print_rates(case, ours, peers)


if __name__ == "__main__":
    main()
