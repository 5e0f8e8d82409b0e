"""What the benchmarks share: the program, the photos, timers and tables."""

import argparse
import functools
import itertools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / ("build" if (ROOT / "build/gpuprep").exists() else "bin") / "gpuprep"
PROGRAM = os.environ.setdefault("GPUPREP", str(BUILT))
CORES = len(os.sched_getaffinity(0))
DISCARD = ["--format", "raw", "-o", "/dev/null"]


def make_parser(description: str | None, seconds: float | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("photos", type=Path, help="a folder of JPEG photos")
    if seconds:
        parser.add_argument("--seconds", type=float, default=seconds, help="for each measurement")
    return parser


def find_photos(folder: Path) -> list[str]:
    files = sorted(folder.resolve().rglob("[!.]*"))
    photos = [str(file) for file in files if file.suffix.lower() in (".jpg", ".jpeg")]
    if not photos:
        sys.exit(f"no JPEG files in {folder}")
    return photos


def repeated(paths: Sequence[str], count: int) -> list[str]:
    return list(itertools.islice(itertools.cycle(paths), count))


def listed(paths: Sequence[str], scratch: Path) -> list[str]:
    """The arguments that give gpuprep these files."""
    (scratch / "list.txt").write_text("\n".join(paths), errors="surrogateescape")
    return ["--list", str(scratch / "list.txt")]


def sample_spec(name: str) -> Path:
    return ROOT / "samples" / f"{name}.json"


@functools.cache
def find_devices() -> list[str]:
    """The values of --device that are worth timing. Prints what they are."""
    cpu, *others = json.loads(subprocess.check_output([PROGRAM, "devices", "--json"]))
    gpu = next((device["name"] for device in others if device["auto"]), None)
    print(f"{CORES} cores of {cpu['name']}; {gpu or 'no GPU'}", flush=True)
    return ["gpu", "cpu"] if gpu else ["cpu"]


def time_call(function: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def run_program(*arguments: object) -> None:
    result = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)


def time_program(*arguments: object) -> float:
    """The life of the process in seconds, start-up included."""
    return time_call(run_program, *arguments)


def epochs_for(seconds: float, *arguments: object) -> tuple[int, int]:
    """How many epochs keep `gpuprep run` busy for about that long, and the images in each."""
    epochs = 1
    with tempfile.TemporaryDirectory() as scratch:
        while True:
            run_program("run", *arguments, *DISCARD, "--epochs", epochs, "--report", f"{scratch}/r")
            report = json.loads(Path(scratch, "r").read_text())
            busy = report["processing_seconds"]
            if busy > seconds / 4:
                return max(round(epochs * seconds / busy), 1), report["images"] // epochs
            epochs = int(epochs * seconds / 2 / busy)


def rate_of_run(seconds: float, *arguments: object) -> float:
    """Images a second of `gpuprep run SPEC INPUT...` into /dev/null, start-up included."""
    epochs, images = epochs_for(seconds, *arguments)
    return epochs * images / time_program("run", *arguments, *DISCARD, "--epochs", epochs)


def rate_on_every_core(
    work: Callable[[Any], object], items: Sequence[Any], seconds: float
) -> float:
    """Calls a second, summed over a process on each core, which hands its results to nobody."""
    context = multiprocessing.get_context("fork")
    ready, rates = context.Barrier(CORES), context.Array("d", CORES)

    def measure(core: int) -> None:
        todo = itertools.islice(itertools.cycle(items), core * len(items) // CORES, None)
        try:
            work(next(todo))
        finally:
            ready.wait()
        began, calls = time.perf_counter(), 0
        while time.perf_counter() < began + seconds:
            work(next(todo))
            calls += 1
        rates[core] = calls / (time.perf_counter() - began)

    processes = [context.Process(target=measure, args=[core]) for core in range(CORES)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        sys.exit("a peer failed")
    return float(sum(rates[:]))


def print_rates(title: str, ours: dict[str, float], peers: dict[str, float]) -> None:
    """Each of our rates gets its ratio to the fastest peer."""
    fastest = max(peers.values(), default=0)
    own = [
        f"{name} {rate:,.0f}" + (f" ({rate / fastest:.2f}x)" if fastest else "")
        for name, rate in ours.items()
    ]
    others = [f"{name} {peers[name]:,.0f}" for name in sorted(peers, key=lambda p: -peers[p])]
    print(f"{title:26}{', '.join(own)}{' | ' if others else ''}{', '.join(others)}", flush=True)
