"""Tars and zips as inputs."""

import gzip
import io
import os
import random
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import AUGMENT, OPENCL, THUMBNAIL, Output, gpuprep, stream_of, write_spec
from pictures import save

SEEKABLE = ["x.tar", "x.zip", "stored.zip"]
COMPRESSED = ["x.tar.gz", "x.TGZ", "x.tar.bz2", "x.tar.xz"]


def pack(path, files):
    """`files` maps names to bytes. A name that ends with a slash is a folder."""
    if path.endswith(".zip"):
        with zipfile.ZipFile(
            path, "w", zipfile.ZIP_STORED if "stored" in path else zipfile.ZIP_DEFLATED
        ) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return path
    compression = {"tar": "", "TGZ": "gz"}.get(extension := path.rsplit(".")[-1], extension)
    with tarfile.open(path, f"w:{compression}") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.type = (
                len(data),
                tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE,
            )
            archive.addfile(entry, io.BytesIO(data))
    return path


def files_of(folder, prefix=""):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {f"{prefix}{path.relative_to(folder)}": path.read_bytes() for path in paths}


def photo(seed=0):
    return Path(save("photo.jpg", seed=seed)).read_bytes()


@pytest.mark.parametrize("name", SEEKABLE)
@pytest.mark.parametrize("prefix", ["", "./", "My data/train/"])
def test_an_archive_is_listed_like_its_folder(dataset, name, prefix):
    for extra in ("a/deep/er/x.jpg", "a/deep-x/x.PNG", "a b/" + "long" * 40 + "é.jpg"):
        save(f"in/{extra}")
    Path("in/b0").mkdir()
    Path("in/c/notes.txt").touch()
    junk = {
        f"__MACOSX/{prefix}a/._00.jpg": b"x",
        f"{prefix}a/._01.jpg": b"x",
        f"{prefix}.git/a.jpg": b"x",
        f"{prefix}b0/": b"",
    }
    pack(name, {**dict(reversed(files_of(dataset, prefix).items())), **junk})
    expected, output = (Output(AUGMENT, source, "--shuffle", code=3) for source in (dataset, name))
    assert output.paths == [path.replace("in/", f"{name}:{prefix}") for path in expected.paths]
    assert (
        output.manifest["classes"] == expected.manifest["classes"] == ["a", "a b", "b", "b0", "c"]
    )
    assert np.array_equal(output.labels, expected.labels)
    assert np.array_equal(output.images, expected.images)
    assert output.report["other_files"] == 1


@pytest.mark.parametrize("name", [*SEEKABLE, *COMPRESSED])
def test_members_shard_and_reach_the_device_decoder(dataset, name):
    pack(name, files_of(dataset))
    flags = [
        "--epochs",
        2,
        "--batch-size",
        3,
        "--drop-last",
        "--shard",
        "1/2",
        "--report",
        "report",
    ]
    frames = stream_of(AUGMENT, name, *flags, "--device", OPENCL)
    assert '"decoded_on_device":\t16' in Path("report").read_text()
    for frame, expected in zip(frames, stream_of(AUGMENT, dataset, *flags), strict=True):
        assert np.array_equal(frame["images"], expected["images"])
        assert np.array_equal(frame["labels"], expected["labels"])


def test_a_compressed_tar_is_read_in_its_order_under_any_limit(device):
    files = {f"{'ba'[number % 2]}/{number}.jpg": photo(number % 7) for number in range(300)}
    files["a/151.jpg"] = Path(save("large.jpg", 900, 900)).read_bytes()
    inputs = [pack("x.tar.gz", files), save("between.jpg"), pack("y.tar.gz", files)]
    pack("x.tar", files)
    Path("list.txt").write_text("".join(f"x.tar:{name}\n" for name in files))
    expected = Output(THUMBNAIL, "--list", "list.txt").images
    output = Output(THUMBNAIL, *inputs, "--memory", "1M", "--threads", 5, device=device)
    assert output.labels.tolist() == [1, 0] * 150 + [-1] + [1, 0] * 150
    assert np.array_equal(np.delete(output.images, 300, 0), [*expected, *expected])
    assert (
        "x.tar.gz is compressed" in gpuprep("run", "spec.json", *inputs, "--shuffle", code=2).stderr
    )


@pytest.mark.parametrize("name", ["x.tar", "x.tar.gz"])
def test_a_webdataset_shard_keeps_its_order_and_labels(name):
    files = {
        "d.1/z.cls": b"7\r\n",
        "d.1/z.left.jpg": photo(),
        "d.1/a.jpg": photo(),
        "d.1/a.json": b"{}",
        "d.1/a.cls": b"-3",
        "d.1/m.jpg": photo(),
    }
    output = Output(THUMBNAIL, pack(name, files))
    assert output.paths == [f"{name}:d.1/{member}.jpg" for member in ("z.left", "a", "m")]
    assert (output.labels.tolist(), output.manifest["classes"]) == ([7, -3, -1], [])
    pack(name, {**files, "d.1/a.cls": b"cat"})
    assert (
        f'{name}:d.1/a.cls: expected an integer label, found "cat"'
        in gpuprep("run", "spec.json", name, "-o", "x", code=1).stderr
    )


def test_archives_and_folders_share_their_classes():
    save("in/b/0.jpg")
    output = Output(
        THUMBNAIL, pack("c.tar", {"c/0.jpg": photo()}), "in", pack("a.zip", {"a\\0.jpg": photo()})
    )
    assert (output.labels.tolist(), output.manifest["classes"]) == ([2, 1, 0], ["a", "b", "c"])


def test_a_rows_path_is_an_input():
    output = Output(THUMBNAIL, pack("x.zip", {"0.jpg": photo(0), "a:1.jpg": photo(1)}))
    assert np.array_equal(Output(THUMBNAIL, *output.paths[::-1]).images, output.images[::-1])
    assert "No such file" in gpuprep("run", "spec.json", "x.zip:2.jpg", code=2).stderr


@pytest.mark.parametrize("name", ["x.tar", "x.tar.gz", "x.zip"])
def test_a_cut_archive_is_an_error_that_names_it(name):
    whole = Path(pack(name, {f"{number}.jpg": photo(number) for number in range(3)})).read_bytes()
    end = len(whole.rstrip(b"\0")) if name == "x.tar" else len(whole) - 200
    for length in [*range(0, end, 256), -(-end // 512) * 512 if name == "x.tar" else end]:
        Path(name).write_bytes(whole[:length])
        assert (
            f"error: {name}: "
            in gpuprep("run", write_spec(THUMBNAIL), name, "--device", "cpu", code=1).stderr
        )
        assert not Path("out").exists()


@pytest.mark.parametrize("name", COMPRESSED)
def test_damage_to_a_compressed_tar_never_changes_a_picture(name):
    whole = Path(pack(name, {f"{number}.jpg": photo(number) for number in range(3)})).read_bytes()
    for place in range(100, len(whole) - 100, len(whole) // 16):
        Path(name).write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        said = gpuprep("run", write_spec(THUMBNAIL), name, "--device", "cpu", code=1).stderr
        assert f"error: {name}: " in said


@pytest.mark.parametrize("name", ["x.tar", "x.tar.gz", "x.zip"])
def test_an_archive_that_is_a_pipe_is_refused_without_waiting(name):
    os.mkfifo(name)
    assert "must be a regular file" in gpuprep("run", write_spec(THUMBNAIL), name, code=2).stderr


def in_named_members(data):
    """The names are long, so that reading often stops within a header."""
    packed, rng, rest = io.BytesIO(), random.Random(0), io.BytesIO(data)
    while piece := rest.read(rng.randrange(1, 600)):
        with gzip.GzipFile("n" * rng.randrange(20_000), "wb", fileobj=packed) as member:
            member.write(piece)
    return packed.getvalue()


@pytest.mark.parametrize(
    "compress",
    [
        in_named_members,
        lambda data: gzip.compress(data, 0),
        lambda data: gzip.compress(data) + bytes(300_000),
        lambda data: gzip.compress(b"") + gzip.compress(data) + gzip.compress(b""),
        lambda data: gzip.compress(gzip.compress(data)),
    ],
    ids=["members", "stored", "padded", "empty members", "twice"],
)
def test_every_form_of_gzip_gives_the_same_rows(compress):
    files = {f"{number}.jpg": photo(number) for number in range(3)}
    files["3.png"] = Path(save("large.png", 600, 600)).read_bytes()
    Path("x.tar.gz").write_bytes(compress(Path(pack("x.tar", files)).read_bytes()))
    assert np.array_equal(Output(THUMBNAIL, "x.tar.gz").images, Output(THUMBNAIL, "x.tar").images)


@pytest.mark.parametrize("second", [lambda data: b"?" + data[1:], lambda data: data[:5]])
def test_a_damaged_start_of_a_joined_gzip_is_not_taken_for_the_end(second):
    whole = Path(pack("x.tar.gz", {"0.jpg": photo()})).read_bytes()
    Path("x.tar.gz").write_bytes(whole + second(whole))
    assert "gzip data" in gpuprep("run", write_spec(THUMBNAIL), "x.tar.gz", code=1).stderr


@pytest.mark.parametrize("name", ["x.tar", *COMPRESSED])
def test_tars_joined_with_cat_lose_nothing(name):
    parts = [Path(pack(name, {f"{number}.jpg": photo()})).read_bytes() for number in range(2)]
    Path(name).write_bytes(b"".join(parts))
    assert Output(THUMBNAIL, name).paths == [f"{name}:0.jpg", f"{name}:1.jpg"]


@pytest.mark.parametrize("name", ["x.tar", "x.zip"])
def test_no_name_leads_out_of_the_output(name):
    members = ["../up.jpg", f"{Path.cwd()}/root.jpg", "a/../../../far.jpg", "a/..//b.jpg"]
    pack(name, dict.fromkeys(members, photo()))
    before = set(Path("..").rglob("*"))
    gpuprep("run", write_spec(THUMBNAIL), name, "--format", "files", "-o", "deep/out")
    written = set(Path("..").rglob("*.npy")) - before
    assert len(written) == 4
    assert all(path.resolve().is_relative_to(Path("deep/out").resolve()) for path in written)


def test_members_of_one_name_are_both_rows_but_never_one_file():
    with tarfile.open("x.tar", "w") as archive:
        for seed in range(2):
            archive.add(save("a.jpg", seed=seed))
    first, second = Output(THUMBNAIL, "x.tar").images
    assert not np.array_equal(first, second)
    assert (
        "would both become"
        in gpuprep("run", "spec.json", "x.tar", "--format", "png", "-o", "x", code=2).stderr
    )


@pytest.mark.parametrize("flags", ["-cf", "-czf"])
def test_a_hard_link_is_its_image_and_a_symbolic_one_is_named(flags):
    odd = os.fsdecode(b"b \xff\n.jpg")
    os.link(save("a.jpg"), odd)
    os.symlink("a.jpg", "c.jpg")
    subprocess.run(["tar", flags, "x.tar", "a.jpg", odd, "c.jpg"], check=True)
    output = Output(THUMBNAIL, "x.tar", code=3)
    assert output.paths == ["x.tar:a.jpg", f"x.tar:{odd}"]
    assert np.array_equal(*output.images)
    assert "a link" in output.manifest["bad"][0]["reason"]


def test_members_that_a_zip_cannot_give_are_named():
    with zipfile.ZipFile("x.zip", "w") as archive:
        for name, method in [
            ("a", 0),
            ("b", 0),
            ("c", 8),
            ("d", zipfile.ZIP_BZIP2),
            ("e", 0),
            ("f", 8),
        ]:
            archive.writestr(f"{name}.jpg", photo(), method)
        archive.writestr("g.jpg", b"")
        entries = archive.infolist()
    data = bytearray(Path("x.zip").read_bytes())
    for entry in entries[1:3]:
        data[entry.header_offset + 700] ^= 1
    data[data.rindex(b"e.jpg") - 38] |= 1  # the directory's flag for encryption
    struct.pack_into("<I", data, data.rindex(b"f.jpg") - 22, 2**32 - 2)  # and its size
    Path("x.zip").write_bytes(data)
    output = Output(THUMBNAIL, "x.zip", code=3)
    assert output.paths == ["x.zip:a.jpg"]
    for entry, word in zip(
        output.manifest["bad"],
        ["damaged", "damaged", "method", "encrypted", "2 GiB", "empty"],
        strict=True,
    ):
        assert word in entry["reason"]


def test_shards_are_listed_alike_on_any_number_of_threads():
    image = Path(save("a.jpg")).read_bytes()
    shards = [
        pack(f"{n}.{kind}", {f"class{n % 5}/{i}.jpg": image for i in range(1 + 40 * (n % 3))})
        for n, kind in enumerate(["tar", "zip", "tar.gz"] * 4)
    ]
    assert (
        Output(THUMBNAIL, *shards, "--threads", 8).samples
        == Output(THUMBNAIL, *shards, "--threads", 1).samples
    )
    os.truncate(shards[5], os.path.getsize(shards[5]) - 200)
    os.truncate(shards[6], 100)  # which fails sooner
    said = gpuprep("run", "spec.json", *shards, "--threads", 8, "-o", "x", code=1).stderr
    assert f"error: {shards[5]}:" in said
