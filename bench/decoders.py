"""Builds and runs the two C programs that only decode, and so give ceilings."""

import functools
import shutil
import subprocess
from pathlib import Path

from PIL import Image

from harness import CORES, ROOT


@functools.cache
def build(compiler: str, name: str, library: str, scratch: Path) -> Path:
    source = ROOT / "bench" / f"{name}.c"
    subprocess.run([compiler, "-O2", source, f"-l{library}", "-o", scratch / name], check=True)
    return scratch / name


def rate_of(*command: object) -> float:
    """0 if the decoder takes none of the files."""
    return float(subprocess.check_output(list(map(str, command))))


def time_libjpeg(paths: list[str], seconds: float, scratch: Path) -> float:
    return rate_of(build("cc", "libjpeg_rate", "jpeg", scratch), CORES, seconds, *paths[:1024])


def time_nvjpeg(paths: list[str], seconds: float, scratch: Path) -> dict[str, float]:
    """The best number of threads for each of its decoders."""
    if not shutil.which("nvcc"):
        print("nvJPEG is left out: it needs nvcc.")
        return {}
    program = build("nvcc", "nvjpeg_rate", "nvjpeg", scratch)
    width, height = Image.open(paths[0]).size
    is_large = width * height > 4e6
    rates = {}
    for name, thread_counts in (("hardware", (1, 2)), ("CUDA", (CORES // 2,))):
        batch = 256 if not is_large else 32 if name == "hardware" else 4
        rates[f"nvJPEG {name}"] = max(
            rate_of(program, name, batch, threads, seconds, *paths[:1024])
            for threads in thread_counts
        )
    return {name: rate for name, rate in rates.items() if rate}
