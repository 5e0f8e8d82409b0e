"""Listing, order and labels."""

import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

from harness import THUMBNAIL, Output, gpuprep, held_run, read_frames, read_lines, write_spec
from pictures import save


def test_a_folder_is_listed_class_by_class():
    order = [
        "Zebra/x.PNG",
        "ant/b.jpg",
        "ant/z.JPEG",
        "ant/a/k.jpg",
        "ant/a-b/k.jpg",
        "ant/a/c/k.jpg",
    ]
    for name in [*order, "ant/.hidden.jpg", ".git/a.jpg", "__MACOSX/ant/b.jpg", "ant/._b.jpg"]:
        save(f"in/{name}")
    Path("in/bee").mkdir()
    Path("in/ant/notes.txt").touch()
    Path("in/ant/a/loop").symlink_to("..")
    output = Output(THUMBNAIL, "in/")
    assert output.paths == [f"in/{name}" for name in order]
    assert output.labels.tolist() == [0, 1, 1, 1, 1, 1]
    assert output.manifest["classes"] == ["Zebra", "ant", "bee"]
    assert "1 other file ignored" in output.stderr


def test_all_inputs_share_one_numbering():
    for name in ["one/cat/a.jpg", "one/dog/a.jpg", "two/bee/a.jpg", "two/dog/a.jpg"]:
        save(name)
    assert Output(THUMBNAIL, "one", "two").labels.tolist() == [1, 2, 0, 2]


def test_a_flat_folder_has_no_labels():
    save("in/a.jpg")
    output = Output(THUMBNAIL, "in")
    assert output.labels is None
    assert output.samples == [{"index": 0, "path": "in/a.jpg", "label": None}]


def test_an_image_beside_class_folders_is_kept_with_a_warning():
    save("in/stray.jpg")
    save("in/cat/a.jpg")
    output = Output(THUMBNAIL, "in")
    assert output.labels.tolist() == [-1, 0]
    assert "warning" in output.stderr
    assert "in/stray.jpg" in output.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"a b.jpg\t7\nsub/c.png\t-3\n",
        b"\xef\xbb\xbfa b.jpg\t7\r\n\r\n  \r\nsub/c.png\t-3",
        b"a b.jpg\t 7 \rsub/c.png\t-3\t\r",
        b'"a b.jpg"\t"7"\nsub/c.png  \t-3.0\n',
    ],
)
def test_lists_as_people_save_them(content):
    files = [save("data/a b.jpg"), save("data/sub/c.png")]
    Path("data/list.txt").write_bytes(content)
    output = Output(THUMBNAIL, "--list", "data/list.txt")
    assert (output.paths, output.labels.tolist()) == (files, [7, -3])


def test_a_list_on_standard_input_may_be_long():
    path = os.path.abspath(save("a.png", 1, 1))
    lines = f"{path}\r\n" * (3_000_000 // len(path))
    output = Output(THUMBNAIL, "--list", "-", input=lines.encode())
    assert output.paths == [path] * lines.count("\n")
    assert output.labels is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a.jpg\t1\na.jpg\tcat\n", "line 2: expected an integer label"),
        (b"a.jpg\t1.5\n", "line 1: expected an integer label"),
        (b"a.jpg 1\n", "put a tab before"),
        (b"a.jpg,1\n", "put a tab before"),
        ("a.jpg\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_list_that_cannot_be_read_says_why(content, message):
    Path("list.txt").write_bytes(content)
    assert message in gpuprep("run", write_spec(THUMBNAIL), "--list", "list.txt", code=2).stderr


def test_odd_file_names_survive_and_print_harmlessly():
    names = ['a "b"\\.jpg', "line\nbreak.jpg", os.fsdecode(b"\xff\xfe.jpg"), "日本\u2028.jpg"]
    files = [save(f"in/{name}") for name in names]
    Path("in/\x1b[2J.jpg").touch()
    output = Output(THUMBNAIL, "in", code=3, env={"LC_ALL": "C"})
    assert sorted(output.paths) == sorted(files)
    assert output.manifest["bad"][0]["path"] == "in/\x1b[2J.jpg"
    assert "in/\\x1b[2J.jpg" in output.stderr


def test_missing_and_empty_inputs():
    spec = write_spec(THUMBNAIL)
    Path("empty").mkdir()
    assert "nowhere: No such file" in gpuprep("run", spec, "nowhere", code=2).stderr
    assert "no images found" in gpuprep("run", spec, "empty", code=1).stderr


@pytest.mark.parametrize("output", ["x.npy", "x.safetensors", "x.tar", "x.stream", "files", "png"])
def test_odd_file_names_survive_in_every_output(output):
    names = ["\x1b[2J\t'a'", 'b "b"\\', "line\nbreak", os.fsdecode(b"\xff\xfe")]
    paths = [save(f"in/{name}/{name}.jpg") for name in names]
    flags = [] if "." in output else ["--format", output]
    gpuprep("run", write_spec(THUMBNAIL), "in", "-o", output, *flags, env={"LC_ALL": "C"})
    if output == "x.stream":
        found = json.loads(read_frames(Path(output).read_bytes())[0]["paths"])
    elif output == "x.tar":
        with tarfile.open(output) as tar:
            found = [
                json.load(tar.extractfile(entry))["path"]
                for entry in tar
                if entry.name.endswith("json")
            ]
    else:
        samples = read_lines(f"{output}/samples.jsonl" if flags else "x.samples.jsonl")
        assert all(Path(output, sample["file"]).is_file() for sample in samples if flags)
        found = [sample["path"] for sample in samples]
    assert found == paths


def test_links_that_go_round_in_circles_end():
    save("in/a/0.jpg")
    for link, target in [("a/self.jpg", "self.jpg"), ("a/up", ".."), ("a/b", "c"), ("a/c", "b")]:
        Path("in", link).symlink_to(target)
    output = Output(THUMBNAIL, "in", code=3)
    assert output.paths == ["in/a/0.jpg"]
    assert "symbolic links" in output.manifest["bad"][0]["reason"]


def test_files_that_vanish_or_shrink_in_mid_run_are_named(dataset, device):
    expected = Output(THUMBNAIL, dataset, code=3)
    run = ["run", "spec.json", dataset, "--overwrite", "--threads", 1, "--device", device]
    with held_run(2, *run) as process:
        os.remove("in/c/21.jpg")
        os.truncate("in/c/22.jpg", 700)
        os.remove("held")
        said = process.stderr.read()
    assert process.returncode == 3
    assert "21.jpg: cannot open: No such file" in said
    assert "22.jpg: truncated" in said
    assert np.array_equal(np.load("out/images.npy"), expected.images[:-2])


def test_an_archive_that_shrinks_in_mid_run_loses_nothing_silently(dataset):
    with tarfile.open("x.tar", "w") as tar:
        tar.add("in/a")
    run = [
        "run",
        write_spec(THUMBNAIL),
        save("first.jpg"),
        "x.tar",
        "--threads",
        1,
        "--device",
        "cpu",
    ]
    with held_run(1, *run) as process:
        os.truncate("x.tar", 9000)
        os.remove("held")
        said = process.stderr.read()
    assert process.returncode == 3
    assert len(read_lines("out/samples.jsonl")) + said.count("the archive ends before") == 9


def test_files_that_are_not_in_the_page_cache_give_the_same_rows():
    files = [save(f"{seed}.jpg", seed=seed) for seed in range(200)]
    Path(files[150]).write_text("no")
    Path("list").write_text("\n".join([*files, "missing.jpg"]))
    with tarfile.open("x.tar", "w") as archive:
        for file in files:
            archive.add(file)
    arguments = ["--list", "list", "x.tar", "--shuffle", "--memory", "1M", "--threads", 2]
    warm = Output(THUMBNAIL, *arguments, code=3)
    for file in [*files, "x.tar"]:
        with open(file) as opened:
            os.fsync(opened)
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    cold = Output(THUMBNAIL, *arguments, code=3)
    assert (cold.samples, cold.manifest) == (warm.samples, warm.manifest)
    assert np.array_equal(cold.images, warm.images)
