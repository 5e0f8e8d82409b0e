"""Formats, and that an output is complete or absent."""

import io
import json
import os
import resource
import signal
import subprocess
import tarfile
import time
from pathlib import Path

import numpy as np
import pytest

from harness import (
    THUMBNAIL,
    Output,
    command,
    contents,
    gpuprep,
    held_run,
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


@pytest.mark.parametrize("output", ["out", "x.stream", "x.raw", "x.safetensors"])
def test_differing_sizes_name_two_files_and_the_remedy(spec, device, output):
    save("in/b/tall.jpg", 30, 60)
    resize = write_spec({"ops": [{"op": "resize", "size": 15}]})
    message = gpuprep("run", resize, "in", "-o", output, "--device", device, code=1).stderr
    assert all(part in message for part in ("in/a/0.jpg", "in/b/tall.jpg", "--format files"))
    assert sorted(os.listdir()) == ["in", "spec.json"]


@pytest.mark.parametrize("output", ["out", "x.npy", "x.stream", "x.raw", "x.safetensors", "x.tar"])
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


@pytest.mark.parametrize("kind", ["stream", "tar", "raw"])
def test_the_report_counts_waiting_for_a_reader_as_writing(kind):
    flags = [*[save("a.jpg", 900, 900)] * 8, "--format", kind, "-o", "-", "--report", "report"]
    run = command("run", write_spec({"ops": []}), *flags, "--device", "cpu")
    with subprocess.Popen(run, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        time.sleep(0.1)
        process.stdout.read()
    assert json.loads(Path("report").read_text())["host_seconds"]["write"] >= 0.1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_run_interrupted_before_it_has_work_to_keep_cleans_up(spec, device, number):
    with held_run(1, "run", spec, "in", "--device", device, "--threads", 1) as process:
        process.send_signal(number)
        assert process.wait(60) == -number
    assert sorted(os.listdir()) == ["in", "spec.json"]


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


@pytest.mark.parametrize("flags", [["-o", "x.npy"], ["-o", "x.tar"], ["--format", "png"]])
def test_a_second_run_leaves_the_first_unharmed(spec, flags):
    run = ["run", spec, "in", "--device", "cpu", "--threads", 1, *flags]
    gpuprep(*run)
    expected = contents()
    with held_run(5, *run, "--overwrite") as first:
        for flag in ("--overwrite", "--resume"):
            assert "already being written" in gpuprep(*run, flag, code=1).stderr
        os.remove("held")
        assert first.wait(60) == 0
    assert contents() == expected


def test_safetensors_holds_the_rows_and_their_columns(spec):
    Path("in/a/1.jpg").write_text("no")
    expected = Output(THUMBNAIL, "in", code=3)
    gpuprep("run", spec, "in", "-o", "x.safetensors", code=3)
    (whole,) = read_frames(Path("x.safetensors").read_bytes())
    assert np.array_equal(whole["images"], expected.images)
    assert np.array_equal(whole["labels"], expected.labels)
    assert whole["index"].tolist() == [0, 2, 3, 4, 5, 6]
    assert (
        "needs a file"
        in gpuprep("run", spec, "in", "-o", "-", "--format", "safetensors", code=2).stderr
    )


def test_another_formats_manifest_vouches_for_nothing(spec):
    gpuprep("run", spec, "in", "-o", "model.npy")
    for name in ("model.safetensors", "model.tar"):
        Path(name).write_text("weights")
        assert (
            "never replaced" in gpuprep("run", spec, "in", "-o", name, "--overwrite", code=2).stderr
        )


def test_a_tar_takes_any_sizes_and_epochs_and_ends_only_when_whole(spec):
    save("in/b/tall.jpg", 30, 60)
    expected = Output({"ops": [{"op": "resize", "size": 15}]}, "in", "--format", "files")
    run = ["run", spec, "in", "--format", "tar", "-o", "-"]
    data = gpuprep(*run, "--epochs", 2).stdout
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        entries = {entry.name: tar.extractfile(entry).read() for entry in tar}
    assert list(entries) == [
        f"{epoch:04}-{index:09}.{end}"
        for epoch in range(2)
        for index in range(8)
        for end in ("npy", "cls", "json")
    ]
    assert entries["0001-000000007.cls"] == b"1"
    assert np.array_equal(np.load(io.BytesIO(entries["0001-000000007.npy"])), expected.images[7])
    assert data.endswith(bytes(1024))
    Path("in/b/5.jpg").write_text("no")
    assert not gpuprep(*run, "--on-error", "stop", code=1).stdout.endswith(bytes(1024))


@pytest.mark.parametrize("name", ["x.npy", "x.safetensors", "x.raw"])
def test_a_large_output_keeps_no_spare_disk_space(name):
    spec = {"ops": [{"op": "resize", "size": [600, 600], "filter": "nearest"}]}
    gpuprep("run", write_spec(spec), save("a.jpg"), "--epochs", 9, "-o", name, "--device", "cpu")
    status = os.stat(name)
    assert 0 <= status.st_size - 9 * 3 * 600 * 600 * 4 < 2000
    assert status.st_blocks * 512 < status.st_size + 2**20
