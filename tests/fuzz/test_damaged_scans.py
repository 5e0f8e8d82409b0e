"""Damaged JPEG scans give the CPU's verdicts and bytes, and Oclgrind finds no fault in the kernels.

GPUPREP_SCANS is the number of files in the first test, which the others scale with.
GPUPREP_SCANS_SEED chooses other files.
"""

import io
import os
import random
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageFile

from harness import OPENCL, PROGRAM, UINT8, Output, write_spec
from pictures import picture, save

COUNT = int(os.environ.get("GPUPREP_SCANS") or 24)
SEED = int(os.environ.get("GPUPREP_SCANS_SEED") or 0)
SMALL, MEDIUM, LARGE = (1, 4), (4, 20), (40, 60)  # MCUs along a side
BYTES_IN_WORK_GROUP = 256 * 32 * 16
CROP = {"op": "random_crop", "size": 7, "pad_if_needed": True}
SPEC = {"ops": [{**CROP, "p": 0.5}], "output": UINT8}
SOF, DHT, SOS, DQT, DRI = (bytes([0xFF, code]) for code in (0xC0, 0xC4, 0xDA, 0xDB, 0xDD))

ImageFile.MAXBLOCK = 1 << 22  # with `optimize`, the whole file has to fit

# Luma blocks across and down in an MCU; None is grey.
SAMPLINGS = [None, (1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (1, 4)]


def encode(rng, sampling, mcus):
    """Pillow writes three samplings. Others with as many blocks differ only in the frame header."""
    across, down = sampling or (1, 1)
    subsampling, wide, high = {1: (0, 8, 8), 2: (1, 16, 8), 4: (2, 16, 16)}[across * down]
    columns, rows = rng.randint(*mcus), rng.randint(*mcus)
    file = io.BytesIO()
    picture(columns * wide, rows * high, rng.randrange(99), "RGB" if sampling else "L").save(
        file,
        "JPEG",
        subsampling=subsampling,
        quality=rng.choice([30, 75, 90, 100]),
        optimize=rng.random() < 0.5,
        restart_marker_blocks=rng.choice([0, 0, 1, 2, 5]),
    )
    data = bytearray(file.getvalue())
    size = (rows * 8 * down - rng.randrange(8), columns * 8 * across - rng.randrange(8))
    struct.pack_into(">HH", data, data.index(SOF) + 5, *size)
    data[data.index(SOF) + 11] = across << 4 | down
    return data


def body_of(data, marker_at):
    return range(marker_at + 4, marker_at + 2 + struct.unpack_from(">H", data, marker_at + 2)[0])


def in_scan(rng, data):
    return rng.randrange(body_of(data, data.index(SOS)).stop, len(data) - 2)


def in_segment(rng, data, marker):
    found = [match.start() for match in re.finditer(re.escape(marker), data[: data.index(SOS)])]
    return rng.choice(body_of(data, rng.choice(found))[1:])


def leave_whole(rng, data):
    """A write that strays from a damaged file's memory would show in these."""


def flip_bits(rng, data):
    for _ in range(rng.choice([1, 1, 2, 9])):
        data[in_scan(rng, data)] ^= 1 << rng.randrange(8)


def cut(rng, data):
    data[in_scan(rng, data) :] = rng.choice([b"", b"\xff\xd9", b"\xff\xd9"])


def insert_bytes(rng, data):
    at = in_scan(rng, data)
    data[at:at] = rng.randbytes(rng.choice([1, 2, 300])).replace(b"\xff", b"\xff\0")


def remove_bytes(rng, data):
    at = in_scan(rng, data)
    del data[at : min(at + rng.choice([1, 2, 40]), len(data) - 2)]


def insert_run(rng, data):
    """All ones is never a code, and a repeated code keeps a wrong guess from falling into step."""
    at = in_scan(rng, data)
    data[at:at] = rng.choice([b"\xff\0", b"\0", b"\xaa"]) * rng.choice([3, 400])


def insert_marker(rng, data):
    at = in_scan(rng, data)
    data[at:at] = bytes([0xFF, rng.choice([0x01, 0xC4, 0xD0, 0xD1, 0xD7, 0xD9, 0xFF])])


def spoil_restart(rng, data):
    found = [match.start() for match in re.finditer(rb"\xff[\xd0-\xd7\xd9]", data)]
    at = rng.choice(found)
    marker = data.pop(at), data.pop(at)
    moved = max(at - rng.choice([0, 1, 9]), body_of(data, data.index(SOS)).stop)
    data[moved:moved] = rng.choice([b"", marker, marker, marker * 2, (0xFF, 0xD0 + at % 8)])


def change_restart_interval(rng, data):
    at = data.index(SOS)
    data[at:at] = DRI + struct.pack(">HH", 4, rng.choice([0, 1, 2, 3, 6, 65535]))


def change_huffman_table(rng, data):
    at = in_segment(rng, data, DHT)
    if rng.random() < 0.5:
        data[at] = rng.choice([0, 0x0B, 0x0F, 0xF0, 0xFF, rng.randrange(256)])
    else:
        data[at - 1], data[at] = data[at], data[at - 1]


def change_quantiser(rng, data):
    for _ in range(rng.choice([1, 30])):
        data[in_segment(rng, data, DQT)] = rng.choice([0, 254, rng.randrange(255)])


def change_frame(rng, data):
    at = data.index(SOF)
    if rng.random() < 0.5:
        data[at + rng.choice([6, 8])] = rng.randint(1, 90)
    else:
        data[at + 11] = rng.choice([0x11, 0x12, 0x21, 0x22, 0x31, 0x42])


DAMAGE = [
    leave_whole,
    flip_bits,
    cut,
    insert_bytes,
    remove_bytes,
    insert_run,
    insert_marker,
    spoil_restart,
    change_restart_interval,
    change_huffman_table,
    change_quantiser,
    change_frame,
]


def write_damaged(numbers, sizes, least_bytes=1):
    """`sizes` has the ranges of MCUs along a side, which the files take in turn."""
    paths = []
    for number in numbers:
        rng = random.Random(f"{SEED} {number}")
        data = b""
        while len(data) < least_bytes:
            data = encode(rng, SAMPLINGS[number % len(SAMPLINGS)], sizes[number % len(sizes)])
        damage = DAMAGE[number % len(DAMAGE)]
        damage(rng, data)
        paths.append(f"{number}-{damage.__name__}.jpg")
        Path(paths[-1]).write_bytes(data)
    return paths


def each_run(count, files_in_run):
    runs = [range(at, at + files_in_run) for at in range(0, max(count, 1), files_in_run)]
    return pytest.mark.parametrize("numbers", runs, ids=str)


def check_against_cpu(paths, device, variables=None, spec=SPEC):
    arguments = (*paths, "--format", "files", "--on-error", "skip")
    expected = Output(spec, *arguments)
    output = Output(spec, *arguments, device=device, env=variables)
    assert output.manifest["bad"] == expected.manifest["bad"]
    for path, image, wanted in zip(output.paths, output.images, expected.images, strict=True):
        assert np.array_equal(image, wanted), path
    print({key: output.report[key] for key in ("bad", "images", "decoded_on_device")})
    assert output.report["decoded_on_device"] > 0
    return output


@pytest.fixture
def oclgrind():
    """The `oclgrind` wrapper has no effect on a program that opens OpenCL at run time."""
    found = sorted(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
    assert found, "Oclgrind is missing: tools/install fuzz"
    Path("vendors").mkdir()
    Path("vendors/oclgrind.icd").write_text(str(found[0]))
    return {
        "OCL_ICD_VENDORS": os.path.abspath("vendors"),
        "OCL_ICD_FILENAMES": "",
        "XDG_CACHE_HOME": os.path.abspath("cache"),  # its key leaves out Oclgrind's own options
        "OCLGRIND_LOG": "oclgrind.log",
        "OCLGRIND_MAX_ERRORS": "5",
        "OCLGRIND_CHECK_API": "1",
    }


def check_for_races(paths, oclgrind, spec):
    output = check_against_cpu(paths, "opencl", {**oclgrind, "OCLGRIND_DATA_RACES": "1"}, spec)
    assert "Oclgrind" in output.report["device"]
    assert not Path("oclgrind.log").read_text()


@each_run(COUNT, 24)
def test_no_invalid_access_or_race_in_a_shared_launch(oclgrind, numbers):
    check_for_races(write_damaged(numbers, [SMALL] * 36 + [MEDIUM]), oclgrind, SPEC)


@each_run(COUNT // 40, 2)
def test_none_in_a_scan_that_several_work_groups_share(oclgrind, numbers):
    paths = write_damaged(numbers, [LARGE], BYTES_IN_WORK_GROUP + 9000)
    check_for_races([*paths, save("whole.jpg")], oclgrind, {"ops": [CROP], "output": UINT8})


@each_run(COUNT // 2, 12)
def test_no_invalid_access_or_uninitialised_value_in_a_launch_alone(oclgrind, numbers):
    # The check does not know LLVM's `freeze`, which optimising adds, nor what inlining alone adds.
    options = "-cl-opt-disable -Dalways_inline=noinline"
    variables = {**oclgrind, "OCLGRIND_UNINITIALIZED": "1", "OCLGRIND_BUILD_OPTIONS": options}
    verdicts = []
    for path in write_damaged(numbers, [SMALL]):
        arguments = [PROGRAM.parent / "run_kernels", write_spec(SPEC), path]
        printed = subprocess.check_output(arguments, env={**os.environ, **variables}, text=True)
        device, verdict = printed.splitlines()
        assert "Oclgrind" in device
        assert not Path("oclgrind.log").read_text(), path
        verdicts.append(verdict)
    print(Counter(verdicts))
    assert "decoded" in verdicts


@each_run(COUNT * 20, 480)
def test_many_more_and_larger_on_a_real_driver(numbers):
    paths = write_damaged(numbers, [SMALL] * 20 + [MEDIUM] * 20 + [LARGE])
    assert check_against_cpu(paths, OPENCL).report["bad"] > 0
