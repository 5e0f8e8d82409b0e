"""Runs the program and reads what it wrote."""

import contextlib
import json
import os
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

from gpuprep._child import find_program

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(find_program()).resolve()
OPENCL = os.environ.get("GPUPREP_TEST_DEVICE", "opencl")
FILE_FAULTS = {
    "LD_PRELOAD": str(PROGRAM.parent / "faulty" / "faulty_files.so"),
    "ASAN_OPTIONS": "verify_asan_link_order=0:use_sigaltstack=0",
}
UINT8 = {"dtype": "uint8"}
THUMBNAIL = {"ops": [{"op": "resize", "size": [12, 10]}], "output": UINT8}
AUGMENT = {"ops": [{"op": "random_resized_crop", "size": [12, 10]}, {"op": "flip", "p": 0.5}]}
NORMALIZE = {"op": "normalize", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def command(*arguments):
    return [PROGRAM, *(a if isinstance(a, Path) else str(a) for a in arguments)]


def gpuprep(*arguments, code=0, env=None, **options):
    result = subprocess.run(
        command(*arguments),
        capture_output=True,
        timeout=300,
        env={**os.environ, **(env or {})},
        **options,
    )
    result.stderr = result.stderr.decode()
    assert result.returncode == code, result.stderr
    return result


def write_spec(spec, path="spec.json"):
    Path(path).write_text(json.dumps(spec))
    return path


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


class Output:
    """One run into a folder, with its trace and report."""

    def __init__(self, spec, *arguments, device="cpu", **options):
        flags = ["--overwrite", "--device", device, "--trace", "trace", "--report", "report"]
        self.stderr = gpuprep("run", write_spec(spec), *arguments, *flags, **options).stderr
        self.labels = np.load("out/labels.npy") if Path("out/labels.npy").exists() else None
        self.samples = read_lines("out/samples.jsonl")
        files = [Path("out", sample["file"]) for sample in self.samples if "file" in sample]
        read = np.load if "files" in arguments else lambda file: np.asarray(Image.open(file))
        self.images = [read(file) for file in files] or np.load("out/images.npy")
        self.paths = [sample["path"] for sample in self.samples]
        self.manifest = json.loads(Path("out/manifest.json").read_bytes())
        self.trace = read_lines("trace")
        self.report = json.loads(Path("report").read_bytes())


def split_frames(stream):
    """Yields (header, payload, whole frame)."""
    while stream:
        (length,) = struct.unpack("<Q", stream[:8])
        header = json.loads(stream[8 : 8 + length])
        size = max((t["data_offsets"][1] for t in header.values() if "shape" in t), default=0)
        end = 8 + length + size
        assert end <= len(stream)
        yield header, stream[8 + length : end], stream[:end]
        stream = stream[end:]


def read_frames(stream):
    """Each frame's tensors and metadata, in one dict."""
    types = {"F32": "<f4", "F16": "<f2", "U8": "u1", "I32": "<i4", "I64": "<i8", "BOOL": "?"}
    frames = []
    for header, payload, _ in split_frames(stream):
        frames.append(header.pop("__metadata__"))
        for name, tensor in header.items():
            values = np.frombuffer(payload[slice(*tensor["data_offsets"])], types[tensor["dtype"]])
            frames[-1][name] = values.reshape(tensor["shape"])
    return frames


def stream_of(spec, *arguments, **options):
    """The batches of a whole stream. Bad files are not a failure."""
    flags = ["-o", "-", "--on-error", "skip"]
    *frames, end = read_frames(
        gpuprep("run", write_spec(spec), *arguments, *flags, **options).stdout
    )
    assert end == {"end": "ok"}
    return frames


def contents(folder="."):
    """Every file below it, hidden ones too."""
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextlib.contextmanager
def held_run(image, *arguments):
    """A process that waits, before it opens its Nth JPEG, until the file "held" is removed."""

    def restore_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell ignores them in background jobs

    env = {**os.environ, **FILE_FAULTS, "HOLD_AT_IMAGE": str(image)}
    with subprocess.Popen(
        command(*arguments),
        env=env,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_interrupts,
    ) as process:
        try:
            wait_until(Path("held").exists)
            yield process
        finally:
            Path("held").unlink(missing_ok=True)


def assert_same_batches(batches, frames):
    """A loader's batches, on any device, against a stream's."""
    assert len(batches) == len(frames)
    for batch, frame in zip(batches, frames, strict=True):
        images, labels = (
            np.asarray(part.cpu() if hasattr(part, "cpu") else part) for part in batch
        )
        assert batch.index.tolist() == frame["index"].tolist()
        assert batch.repeat.tolist() == list(frame.get("repeat", [False] * len(images)))
        assert labels.tolist() == frame["labels"].tolist()
        assert images.dtype == frame["images"].dtype
        assert np.array_equal(images, frame["images"])
