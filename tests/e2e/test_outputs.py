"""Formats, and that an output is complete or absent."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import (
    THUMBNAIL,
    Output,
    command,
    contents,
    gpuprep,
    read_frames,
    wait_until,
    write_spec,
)
from pictures import save


@pytest.fixture
def spec():
    for number in range(7):
        save(f"in/{'ab'[number // 4]}/{number}.jpg", seed=number)
    return write_spec(THUMBNAIL)


def test_the_manifest_describes_the_run(spec):
    manifest = Output(THUMBNAIL, "in", "--seed", 2**63 + 1).manifest
    expected = {
        "format_version": 1,
        "spec": THUMBNAIL,
        "seed": 2**63 + 1,
        "classes": ["a", "b"],
        "bad": [],
    }
    assert {key: manifest[key] for key in expected} == expected
    assert np.load("out/images.npy", mmap_mode="r").shape == (7, 3, 12, 10)
    assert np.load("out/labels.npy").dtype == np.int64


def test_all_formats_hold_the_same_values(spec, device):
    expected = Output(THUMBNAIL, "in")
    run = ["run", spec, "in", "--device", device, "-o"]
    assert gpuprep(*run, "-", "--format", "raw").stdout == expected.images.tobytes()
    for name in ("new/x.raw", "x.npy", "x.stream", "/dev/null"):
        gpuprep(*run, name)
    assert Path("new/x.raw").read_bytes() == expected.images.tobytes()
    assert Path("x.npy").read_bytes() == Path("out/images.npy").read_bytes()
    assert Path("x.samples.jsonl").read_bytes() == Path("out/samples.jsonl").read_bytes()
    assert json.loads(Path("x.manifest.json").read_bytes())["classes"] == ["a", "b"]
    assert np.array_equal(read_frames(Path("x.stream").read_bytes())[0]["images"], expected.images)
    assert Path("/dev/null").is_char_device()


def test_a_bad_file_shortens_only_its_own_frame(spec, device):
    Path("in/b/4.jpg").write_text("no")
    expected = Output(THUMBNAIL, "in", code=3)
    result = gpuprep("run", spec, "in", "-o", "-", "--batch-size", 3, "--device", device, code=3)
    *frames, end = read_frames(result.stdout)
    assert end == {"end": "ok"}
    assert [frame["index"].tolist() for frame in frames] == [[0, 1, 2], [3, 5], [6]]
    assert [(frame["epoch"], frame["batch"]) for frame in frames] == [("0", b) for b in "012"]
    assert [json.loads(frame["bad"]) for frame in frames] == [[], expected.manifest["bad"], []]
    assert [path for frame in frames for path in json.loads(frame["paths"])] == expected.paths
    assert np.array_equal(np.concatenate([frame["images"] for frame in frames]), expected.images)
    assert np.array_equal(np.concatenate([frame["labels"] for frame in frames]), expected.labels)
    assert not any("repeat" in frame for frame in frames)


def test_a_batch_without_a_good_image_repeats_one(spec):
    whole = Output(THUMBNAIL, "in").images
    for name in ("a/0", "a/1", "b/4", "b/5", "b/6"):
        Path(f"in/{name}.jpg").write_text("no")
    frames = read_frames(gpuprep("run", spec, "in", "-o", "-", "--batch-size", 2, code=3).stdout)[
        :-1
    ]
    assert [frame["index"].tolist() for frame in frames] == [[2], [2, 3], [3], [3]]
    assert [frame.get("repeat", np.False_).all() for frame in frames] == [True, False, True, True]
    assert [len(json.loads(frame["bad"])) for frame in frames] == [2, 0, 2, 1]
    assert all(np.array_equal(frame["images"], whole[frame["index"]]) for frame in frames)


def test_a_frame_may_be_larger_than_the_memory_limit(spec):
    run = ["run", write_spec({"ops": [{"op": "resize", "size": [99, 99]}]}), "in", "-o", "-"]
    assert (
        gpuprep(*run, "--batch-size", 4, "--memory", "1M").stdout
        == gpuprep(*run, "--batch-size", 4).stdout
    )


def test_a_failed_stream_has_no_end_frame(spec):
    Path("in/b/5.jpg").write_text("no")
    result = gpuprep("run", spec, "in", "-o", "-", "--batch-size", 2, "--on-error", "stop", code=1)
    assert [frame.get("batch") for frame in read_frames(result.stdout)] == ["0", "1"]


@pytest.mark.parametrize("output", ["out", "x.stream", "x.raw"])
def test_differing_sizes_name_two_files_and_the_remedy(spec, device, output):
    save("in/b/tall.jpg", 30, 60)
    resize = write_spec({"ops": [{"op": "resize", "size": 15}]})
    message = gpuprep("run", resize, "in", "-o", output, "--device", device, code=1).stderr
    assert all(part in message for part in ("in/a/0.jpg", "in/b/tall.jpg", "--format files"))
    assert sorted(os.listdir()) == ["in", "spec.json"]


@pytest.mark.parametrize("output", ["out", "x.npy", "x.stream", "x.raw"])
def test_overwriting_needs_the_flag_and_a_whole_new_output(spec, output):
    gpuprep("run", spec, "in", "-o", output)
    Path("empty.jpg").touch()
    before = contents()
    assert "--overwrite" in gpuprep("run", spec, "in/a", "-o", output, code=2).stderr
    gpuprep(
        "run", spec, "in/a", "empty.jpg", "-o", output, "--overwrite", "--on-error", "stop", code=1
    )
    assert contents() == before
    gpuprep("run", spec, "in/a", "-o", output, "--overwrite")
    assert contents() != before
    assert not list(Path().rglob(".*"))


def test_overwriting_replaces_only_what_gpuprep_wrote(spec):
    gpuprep("run", spec, "in")
    Path("out/notes.txt").write_text("mine")
    gpuprep("run", spec, "in/a", "--overwrite")
    assert sorted(os.listdir("out")) == [
        "images.npy",
        "manifest.json",
        "notes.txt",
        "samples.jsonl",
    ]
    np.save("out/labels.npy", [1, 2, 3, 4])
    np.save("mine.npy", [1])
    before = contents()
    for flags in (
        [],
        ["-o", "in"],
        ["-o", "mine.npy"],
        ["-o", "in/a/0.jpg"],
        ["-o", "in/a/0.jpg", "--format", "raw"],
        ["-o", "spec.json", "--format", "stream"],
        ["-o", "new", "--trace", "in/a/0.jpg"],
        ["-o", "new", "--report", "spec.json"],
    ):
        assert "exists" in gpuprep("run", spec, "in", "--overwrite", *flags, code=2).stderr
        assert contents() == before


def test_an_empty_folder_is_filled_and_may_hold_the_report(spec):
    Path("made").mkdir()
    for folder in ("made", "new"):
        gpuprep("run", spec, "in", "-o", f"{folder}/", "--report", f"{folder}/report.json")
        assert len(os.listdir(folder)) == 5


def test_outputs_that_cannot_work_are_refused(spec):
    assert "pipe" in gpuprep("run", spec, "in", "-o", "-", "--format", "npy", code=2).stderr
    half = write_spec({"ops": [], "output": {"dtype": "bfloat16"}})
    assert "bfloat16 has no .npy form" in gpuprep("run", half, "in", code=2).stderr


def test_write_errors_fail_the_run_and_leave_nothing(spec, device):
    result = gpuprep("run", spec, "in", "-o", "/dev/full", "--device", device, code=1)
    assert "No space left" in result.stderr

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = gpuprep("run", spec, "in", "--device", "cpu", code=1, preexec_fn=limit_files)
    assert "out/images.npy: File too large" in result.stderr
    assert sorted(os.listdir()) == ["in", "spec.json"]


def start_long_run(spec, *flags, **options):
    Path("list.txt").write_text(f"{save('large.jpg', 900, 900)}\n" * 200_000)
    return subprocess.Popen(command("run", spec, "--list", "list.txt", *flags), **options)


def test_a_closed_pipe_is_a_failure(spec, device):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start_long_run(spec, "-o", "-", "--batch-size", 2, "--device", device, **pipes) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert b"Broken pipe" in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up(spec, device, number):
    def restore_signal():
        signal.signal(number, signal.SIG_DFL)  # a shell ignores SIGINT in background jobs

    process = start_long_run(spec, "--device", device, preexec_fn=restore_signal)
    wait_until(Path(".out.partial/images.npy").exists)
    process.send_signal(number)
    assert process.wait(60) == -number
    assert sorted(os.listdir()) == ["in", "large.jpg", "list.txt", "spec.json"]


def test_a_second_run_is_refused_and_a_killed_one_is_cleared_away(spec):
    process = start_long_run(spec)
    wait_until(Path(".out.partial/images.npy").exists)
    try:
        assert "already being written" in gpuprep("run", spec, "in", code=1).stderr
    finally:
        process.kill()
        process.wait()
    assert not Path("out").exists()
    assert len(Output(THUMBNAIL, "in").images) == 7
    assert not Path(".out.partial").exists()
