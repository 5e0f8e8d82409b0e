"""Shuffling, shards, batches and epochs."""

import itertools
import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from harness import AUGMENT, THUMBNAIL, Output, gpuprep, read_lines, stream_of, write_spec
from pictures import save


def indices(frames):
    return [frame["index"].tolist() for frame in frames]


def fresh_rows(frames):
    """Rows that are no repeats, by epoch and index."""
    return [
        ((int(frame["epoch"]), int(index)), image)
        for frame in frames
        for index, image, repeats in zip(
            frame["index"],
            frame["images"],
            frame.get("repeat", itertools.repeat(False)),
            strict=False,
        )
        if not repeats
    ]


def copies(count):
    Path("list.txt").write_text(f"{save('one.jpg')}\n" * count)
    return ["--list", "list.txt", "--device", "cpu"]


def test_each_epoch_has_its_own_permutation_which_the_view_leaves_alone():
    run = [THUMBNAIL, *copies(200), "--shuffle"]
    epochs = indices(stream_of(*run, "--epochs", 3))
    assert all(sorted(epoch) == list(range(200)) for epoch in epochs)
    assert len({tuple(epoch) for epoch in epochs}) == 3
    assert indices(stream_of(*run, "--epoch", 2, "--view", 1)) == epochs[2:]
    assert indices(stream_of(*run, "--seed", 1)) != epochs[:1]


def test_the_order_never_changes_between_releases():
    frames = stream_of(THUMBNAIL, *copies(10), "--shuffle", "--seed", 7, "--epoch", 3)
    assert indices(frames) == [[0, 4, 7, 8, 2, 9, 3, 5, 6, 1]]


def test_every_order_of_a_tiny_dataset_is_about_as_likely():
    orders = Counter(
        map(tuple, indices(stream_of(THUMBNAIL, *copies(4), "--shuffle", "--epochs", 2400)))
    )
    assert len(orders) == 24
    assert sum((count - 100) ** 2 / 100 for count in orders.values()) < 50  # p = 0.001


def test_a_shuffle_leaves_no_trace_of_the_listing():
    (order,) = map(
        np.array, indices(stream_of(THUMBNAIL, *copies(5000), "--shuffle", "--batch-size", 5000))
    )
    assert abs(np.corrcoef(order, np.arange(5000))[0, 1]) < 0.05
    assert abs(np.corrcoef(order[1:], order[:-1])[0, 1]) < 0.05


@pytest.mark.parametrize(
    ("count", "shards", "size"),
    [(9, 2, 4), (10, 4, 1), (2, 5, 3), (25, 3, 8), (12, 3, 2), (7, 1, 7)],
)
def test_shards_get_every_sample_once_in_as_many_batches(count, shards, size):
    flags = [*copies(count), "--shuffle", "--batch-size", size, "--epochs", 2]
    parts = [stream_of(AUGMENT, *flags, "--shard", f"{i}/{shards}") for i in range(shards)]
    assert {len(part) for part in parts} == {2 * -(-count // (shards * size))}
    assert all(0 < len(frame["index"]) <= size for part in parts for frame in part)
    rows, whole = (
        [row for part in parts for row in fresh_rows(part)],
        dict(fresh_rows(stream_of(AUGMENT, *flags))),
    )
    assert sorted(key for key, _ in rows) == sorted(whole)
    assert all(np.array_equal(image, whole[key]) for key, image in rows)
    assert any("repeat" in frame for part in parts for frame in part) == (
        size == 1 or count < shards
    )


def test_a_short_shards_last_two_batches_share():
    assert indices(stream_of(THUMBNAIL, *copies(17), "--batch-size", 4, "--shard", "1/2")) == [
        [1, 3, 5, 7],
        [9, 11],
        [13, 15],
    ]


def test_drop_last_keeps_batches_full_but_files_never_repeat(dataset, device):
    flags = ["--drop-last", "--batch-size", 5]
    frames = stream_of(AUGMENT, dataset, *flags, "--device", device)
    assert indices(frames)[1:] == [[5, 6, 7, 8, 8], [10, 11, 12, 13, 14], [15, 16, 17, 18, 19]]
    assert frames[1]["repeat"].tolist() == [False] * 4 + [True]
    assert np.array_equal(frames[1]["images"][4], frames[1]["images"][3])
    assert [entry["index"] for entry in json.loads(frames[1]["bad"])] == [9]
    output = Output(AUGMENT, dataset, *flags, code=3)
    assert [sample["index"] for sample in output.samples] == [*range(9), *range(10, 20)]
    assert "3 left over" in output.stderr
    assert (
        "fill a batch of 256"
        in gpuprep("run", "spec.json", dataset, "--drop-last", "-o", "-", code=1).stderr
    )


@pytest.mark.parametrize("flags", [["--batch-size", 1], ["--batch-size", 3, "--drop-last"]])
def test_a_late_start_gives_the_same_frames(dataset, flags):
    for number in (0, 1, 2, 10, 11):
        next(Path(dataset).rglob(f"{number:02}.jpg")).write_text("no")
    run = [AUGMENT, dataset, *flags, "--epochs", 2, "--device", "cpu"]
    whole = stream_of(*run)
    for start in range(len(whole) // 2 + 1):
        np.testing.assert_equal(stream_of(*run, "--start-batch", start), whole[start:])
    assert (
        "past the end"
        in gpuprep("run", "spec.json", dataset, *flags, "--start-batch", 24, code=2).stderr
    )


def test_a_late_start_reads_nothing_before_it(dataset):
    assert (
        Output(THUMBNAIL, dataset, "--batch-size", 5, "--start-batch", 2).samples[0]["index"] == 10
    )


def test_a_shard_of_only_bad_files_still_keeps_step(dataset):
    (frame,) = stream_of(THUMBNAIL, dataset, "--shard", "9/23")
    assert (frame["index"].tolist(), frame["repeat"].tolist()) == ([0], [True])


def test_epochs_follow_one_another_in_a_file_and_a_bad_file_is_named_once(dataset):
    both = Output(AUGMENT, dataset, "--epoch", 4, "--epochs", 2, code=3)
    assert (
        [row["epoch"] for row in both.samples]
        == [row["epoch"] for row in both.trace]
        == [4] * 22 + [5] * 22
    )
    assert len(both.manifest["bad"]) == both.report["bad"] == both.stderr.count("09.jpg") == 1
    assert np.array_equal(both.images[22:], Output(AUGMENT, dataset, "--epoch", 5, code=3).images)
    assert (
        "one epoch"
        in gpuprep(
            "run", "spec.json", dataset, "--epochs", 2, "--format", "files", "-o", "x", code=2
        ).stderr
    )


def test_each_shard_writes_its_own_path(dataset):
    run = ["run", write_spec(THUMBNAIL), "in/a"]
    for output in ("out/", "a.b/x.npy"):
        gpuprep(*run, "--shard", "3/8", "-o", output)
    assert [row["index"] for row in read_lines("out-0003-of-0008/samples.jsonl")] == [3]
    assert sorted(os.listdir("a.b")) == [
        f"x-0003-of-0008.{end}" for end in ("manifest.json", "npy", "samples.jsonl")
    ]
    gpuprep(*run, "--shard", "auto", "--report", "r.json", env={"RANK": "8", "WORLD_SIZE": "9"})
    assert np.load("out-0008-of-0009/images.npy").shape == (0, 3, 12, 10)
    assert Path("r-0008-of-0009.json").exists()


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("", [0, 1, 2, 3, 4, 5]),
        ("RANK=1 WORLD_SIZE=2", [1, 3, 5]),
        ("SLURM_PROCID=2 SLURM_NTASKS=3", [2, 5]),
        ("SLURM_PROCID=0 SLURM_NTASKS=3 RANK=1 WORLD_SIZE=2", [1, 3, 5]),
        ("SLURM_PROCID=0 SLURM_NTASKS=3 SLURM_JOB_NODELIST=n1", [0, 1, 2, 3, 4, 5]),
        (
            "SLURM_PROCID=1 SLURM_NTASKS=3 SLURM_JOB_NODELIST=n1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2",
            [1, 3, 5],
        ),
    ],
)
def test_auto_reads_the_launcher(variables, expected):
    env = dict(pair.split("=") for pair in variables.split())
    assert indices(stream_of(THUMBNAIL, *copies(6), "--shard", "auto", env=env)) == [expected]


@pytest.mark.parametrize("shard", ["2/2", "1", "-1/2", "0/0", "1/2x", "a/b", "1/-2"])
def test_a_bad_shard_is_refused(shard):
    assert (
        "--shard"
        in gpuprep("run", write_spec(THUMBNAIL), *copies(1), "--shard", shard, code=2).stderr
    )


@pytest.mark.parametrize("text", ["c\nzebra\nb\na\n", '\ufeffc\r\n\r\nzebra \r\n"b"\r\na'])
def test_a_classes_file_fixes_the_numbering(dataset, text):
    Path("classes.txt").write_bytes(text.encode())
    output = Output(THUMBNAIL, dataset, "--classes", "classes.txt", code=3)
    assert output.manifest["classes"] == ["c", "zebra", "b", "a"]
    assert output.labels.tolist() == [3] * 8 + [2] * 7 + [0] * 7


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\nc\n", '"b", which is not in'), ("a\nb\nc\nb\n", '"b" twice'), ("\n", "no class")],
)
def test_a_classes_file_that_does_not_fit_is_refused(dataset, text, message):
    Path("classes.txt").write_text(text)
    assert (
        message
        in gpuprep("run", write_spec(THUMBNAIL), dataset, "--classes", "classes.txt", code=2).stderr
    )
