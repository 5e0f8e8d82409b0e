"""Usage, help and what is shown on a terminal."""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, THUMBNAIL, Output, command, gpuprep, write_spec
from pictures import save


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage"),
        (["rnu"], 'did you mean "run"'),
        (["run", "spec.json"], "needs a spec and images"),
        (["run", "missing.json", "a.jpg"], "missing.json: No such file"),
        (["run", "a.jpg", "spec.json"], "a.jpg: not UTF-8 text"),
        (["run", ".", "spec.json"], "the spec comes before the images"),
        (["ops", "resise"], 'did you mean "resize"'),
        (["devices", "extra"], "unexpected"),
    ],
)
def test_bad_commands(arguments, message):
    write_spec(THUMBNAIL)
    save("a.jpg")
    result = gpuprep(*arguments, code=2)
    assert message in result.stderr
    assert result.stdout == b""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--overwirte"], "did you mean --overwrite"),
        (["--over"], "unknown option"),
        (["--shuffle=1"], "--shuffle takes no value"),
        (["--seed"], "--seed needs a value"),
        (["--seed", "-1"], "--seed: expected an integer"),
        (["--threads", "0"], "from 1 to"),
        (["--batch-size=1.5"], "--batch-size: expected an integer"),
        (["--memory", "512"], "such as 512M"),
        (["--device", "cuda"], "expected auto, cpu, gpu"),
        (["--device", "opencl:x"], "N is a number"),
        (["--on-error", "ignore"], "report, skip or stop"),
        (["--format", "hdf5"], "tar, stream, raw, files or png"),
        (["-o", ""], "found nothing"),
    ],
)
def test_bad_flags(flags, message):
    assert message in gpuprep("run", write_spec(THUMBNAIL), save("a.jpg"), *flags, code=2).stderr
    assert sorted(os.listdir()) == ["a.jpg", "spec.json"]


def test_a_spec_saved_on_windows_reads_the_same():
    text = '{\r\n"ops": [\r\n{"op": "flip"}\r\n]}\r\n'
    Path("spec.json").write_text(text, encoding="utf-8-sig")
    gpuprep("run", "spec.json", save("a.jpg"))
    Path("spec.json").write_text(text.replace('"flip"', "flip"), encoding="utf-8-sig")
    assert "spec.json: line 3, column 8" in gpuprep("run", "spec.json", "a.jpg", code=2).stderr
    Path("spec.json").write_text(" \n" * 600_000)
    assert "longer than the limit" in gpuprep("run", "spec.json", "a.jpg", code=2).stderr


def test_the_op_reference_in_the_docs_is_current():
    assert gpuprep("ops", "--markdown").stdout == (ROOT / "docs" / "ops.md").read_bytes(), (
        "make docs"
    )
    one = gpuprep("ops", "flip").stdout.decode()
    assert "horizontal or vertical" in one
    assert "resize" not in one
    assert b"bfloat16" in gpuprep("ops", "output").stdout


def test_the_guide_names_every_flag():
    helps = b"".join(gpuprep(name, "--help").stdout for name in ("run", "preview", "stats"))
    flags = {word for word in helps.decode().split() if word[:2] == "--"}
    guide = (ROOT / "docs" / "guide.md").read_text()
    assert len(flags) > 10
    assert [flag for flag in flags if flag not in guide] == []


def test_ranks_share_the_cores():
    assert Output(THUMBNAIL, save("a.jpg"), env={"LOCAL_WORLD_SIZE": "4096"}).report["threads"] == 1


def on_terminal(*arguments):
    master, slave = pty.openpty()
    process = subprocess.Popen(command(*arguments), stdout=slave, stderr=slave)
    os.close(slave)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal says that it was closed
        while piece := os.read(master, 4096):
            shown += piece
    os.close(master)
    return process.wait(), shown.decode()


def test_only_a_terminal_gets_a_progress_bar_and_never_gets_tensors():
    run = ["run", write_spec(THUMBNAIL), *[save("a.jpg")] * 3]
    code, shown = on_terminal(*run)
    assert code == 0
    assert "/3" in shown
    assert "\x1b[Kgpuprep: 3 images" in shown
    assert "\x1b" not in gpuprep(*run, "--overwrite").stderr
    code, shown = on_terminal(*run, "-o", "-")
    assert code == 2
    assert "terminal" in shown
