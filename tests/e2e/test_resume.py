"""Runs that are killed, fail or are stopped, and what goes on from them."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import AUGMENT, FILE_FAULTS, command, contents, gpuprep, held_run, write_spec
from pictures import save

OUTPUTS = {
    "npy": ["-o", "to/out"],
    "array": ["-o", "to/x.npy", "--shuffle", "--epochs", 2],
    "safetensors": ["-o", "to/x.safetensors"],
    "tar": ["-o", "to/x.tar", "--shard", "0/1"],
    "stream": ["-o", "to/x.stream", "--batch-size", 7, "--drop-last"],
    "raw": ["-o", "to/x.raw"],
    "files": ["-o", "to/out", "--format", "files", "--shuffle"],
    "png": ["-o", "to/out", "--format", "png"],
}
IMAGES = 400


@pytest.fixture
def run():
    """A job that takes a few tenths of a second, and whose files are small."""
    save("one.jpg", 400, 300)
    for number in range(IMAGES):
        Path(f"in/{number % 3}").mkdir(parents=True, exist_ok=True)
        shutil.copy(
            "one.jpg" if number % 50 else write_spec(AUGMENT), f"in/{number % 3}/{number}.jpg"
        )
    return ["run", "spec.json", "in", "--device", "cpu", "--threads", 1, "--on-error", "skip"]


def interrupt(number, *arguments):
    with held_run(330, *arguments) as process:
        process.send_signal(number)
        said = process.stderr.read()
    assert process.returncode == -number
    return said


def unbroken(*arguments):
    gpuprep(*arguments)
    expected = contents("to")
    shutil.rmtree("to")
    return expected


def visible(files):
    return {name: data for name, data in files.items() if ".partial/" not in name}


@pytest.mark.parametrize("kind", OUTPUTS)
def test_kills_at_many_moments_then_the_same_bytes(run, kind):
    run = [*run, *OUTPUTS[kind], "--trace", "to/trace", "--resume"]
    began = time.monotonic()
    expected = unbroken(*run)
    duration, moments = time.monotonic() - began, random.Random(kind)
    interrupt(signal.SIGKILL, *run)
    assert visible(contents("to")) == {}
    for _ in range(6):
        with subprocess.Popen(command(*run)) as process:
            time.sleep(moments.uniform(0, duration / 3))
            process.send_signal(signal.SIGSTOP)
            time.sleep(moments.choice([0, 0, 0.21]))  # which makes a checkpoint due
            process.send_signal(signal.SIGCONT)
            time.sleep(moments.uniform(0, 0.01))
            process.kill()
        assert visible(contents("to")).items() <= expected.items()
    gpuprep(*run, "--threads", 3)
    assert contents("to") == expected


def test_resuming_does_only_the_rest_and_counts_the_whole(run, device):
    interrupt(signal.SIGKILL, *run, "-o", "to/out")
    flags = ["--resume", "--device", device, "--on-error", "report", "--report", "report"]
    assert "written before the interruption" in gpuprep(*run, "-o", "to/out", *flags, code=3).stderr
    report = json.loads(Path("report").read_text())
    assert (report["images"], report["bad"]) == (IMAGES - 8, 8)
    assert 0 < report["resumed"] < IMAGES - 8
    assert report["processed_on_device"] == (device != "cpu") * (IMAGES - 8 - report["resumed"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_keeps_its_work_and_harms_no_earlier_output(run, number):
    run = [*run, "-o", "to/out", "--overwrite"]
    expected = unbroken(*run)
    gpuprep(*run, "--seed", 1)
    earlier = contents("to")
    assert "--resume continues from what to/out/.gpuprep.partial" in interrupt(number, *run)
    assert visible(contents("to")) == earlier
    assert "before the interruption" in gpuprep(*run, "--resume").stderr
    assert contents("to") == expected


def test_a_full_disk_can_be_resumed(run):
    run = [*run, "-o", "to/x.npy"]
    expected = unbroken(*run)
    with held_run(330, *run) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (len(expected["x.npy"]) - 1,) * 2)
        os.remove("held")
        assert "cannot write to/x.npy: File too large; --resume continues" in process.stderr.read()
    assert (process.returncode, visible(contents("to"))) == (1, {})
    assert "before the interruption" in gpuprep(*run, "--resume").stderr
    assert contents("to") == expected


def test_work_is_kept_when_a_file_gets_in_the_way(run):
    run = [*run, "-o", "to/x.raw"]
    expected = unbroken(*run)
    with held_run(330, *run) as process:
        Path("to/x.raw").write_text("mine")
        os.remove("held")
        assert "choose another name; --resume continues" in process.stderr.read()
    assert visible(contents("to")) == {"x.raw": b"mine"}
    os.remove("to/x.raw")
    assert "before the interruption" in gpuprep(*run, "--resume").stderr
    assert contents("to") == expected


def test_a_change_is_refused_and_costs_nothing(run):
    run = [*run, "-o", "to/out", "--resume"]
    interrupt(signal.SIGKILL, *run)
    left = contents("to")

    def assert_refused(cause, *flags):
        assert cause in gpuprep(*run, *flags, code=2).stderr
        assert contents("to") == left

    assert_refused("the seed", "--seed", 1)
    assert_refused("the order", "--shuffle")
    assert_refused("the format", "--format", "files")
    assert_refused("the inputs", "one.jpg")
    for name in ("in/0/102.jpg", "in/2/98.jpg"):
        status = os.stat(name)
        os.utime(name)
        assert_refused("the inputs")
        os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns))
    write_spec({"ops": AUGMENT["ops"][:1]})
    assert_refused("the spec")
    write_spec(AUGMENT)
    assert "before the interruption" in gpuprep(*run).stderr


@pytest.mark.parametrize("name", [".gpuprep.journal", "images.npy"])
def test_damaged_leftovers_are_not_trusted(run, name):
    run = [*run, "-o", "to/out", "--resume"]
    expected = unbroken(*run)
    interrupt(signal.SIGKILL, *run)
    damaged = Path("to/.out.partial", name)
    damaged.write_bytes(
        damaged.read_bytes()[:100] if name == "images.npy" else damaged.read_bytes()[::-1]
    )
    assert "before the interruption" not in gpuprep(*run).stderr
    assert contents("to") == expected


@pytest.mark.parametrize("kind", OUTPUTS)
def test_a_complete_output_is_left_alone_and_can_be_overwritten(dataset, kind):
    run = ["run", write_spec(AUGMENT), "in/a", *OUTPUTS[kind], "--device", "cpu"]
    gpuprep(*run)
    first = contents("to")
    assert "already complete" in gpuprep(*run, "--resume").stderr
    assert "not of this spec, seed" in gpuprep(*run, "--resume", "--seed", 1, code=2).stderr
    assert "--overwrite" in gpuprep(*run, code=2).stderr
    assert contents("to") == first
    gpuprep(*run, "--overwrite", "--seed", 1)
    assert contents("to").keys() == first.keys()
    assert contents("to") != first


@pytest.mark.parametrize("kind", ["npy", "array", "safetensors", "files"])
@pytest.mark.parametrize("replaces", [False, True])
def test_a_kill_at_each_step_of_publishing_loses_neither_output(dataset, kind, replaces):
    """The shim kills the program before its Nth rename or removal."""
    run = ["run", write_spec(AUGMENT), *OUTPUTS[kind], "--device", "cpu", "--overwrite"]
    new_inputs = [save("in/new/x/0.jpg"), "in/a/00.jpg"]
    new = unbroken(*run, *new_inputs)
    old = unbroken(*run, "in/a/00.jpg", "in/c/16.jpg", "--seed", 1)
    for step in range(1, 100):
        shutil.rmtree("to", ignore_errors=True)
        if replaces:
            gpuprep(*run, "in/a/00.jpg", "in/c/16.jpg", "--seed", 1)
        env = {**os.environ, **FILE_FAULTS, "KILL_AT_CHANGE": str(step)}
        code = subprocess.run(command(*run, *new_inputs), env=env, capture_output=True).returncode
        left = visible(contents("to"))
        assert left in (old, new) or not any("manifest" in name for name in left)
        gpuprep(*run, *new_inputs, "--resume")
        assert contents("to") == new
        if code != -signal.SIGKILL:
            break
    assert (code, step > 5) == (0, True)
