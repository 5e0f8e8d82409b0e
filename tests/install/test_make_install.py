"""`make install`, and what man and real shells make of the files. Needs the source tree."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, ROOT, contents
from pictures import save

PAGE = "share/man/man1/gpuprep.1"

# How to start each shell without the user's settings, and to show it the installed script.
SHELLS = {
    "bash": (["--norc"], "source $P/share/bash-completion/completions/gpuprep"),
    "zsh": (["-f"], "fpath+=$P/share/zsh/site-functions; autoload compinit; compinit -uD"),
    "fish": (["--no-config"], "set fish_complete_path $P/share/fish/vendor_completions.d"),
}

# What is typed before Tab, and the last word after it.
COMPLETIONS = {
    "prev": "preview",
    "run --overw": "--overwrite",
    "run spec.json --format safe": "safetensors",
    "run --format=safe": "--format=safetensors",
    "stats --device g": "gpu",
    "run --seed=1 --on-error st": "stop",
    "ops gauss": "gaussian_blur",
    "explain my": "my spec.json",
    "explain my\\ s": "my spec.json",
    "explain 'my s": "my spec.json",
    "run -o my": "my spec.json",
    "run --list=my": "--list=my spec.json",
    "run --seed my": "my",
    "import ": "my spec.json",
}


def make(*arguments):
    built = [f"BUILD={PROGRAM.parent}", f"--assume-old={PROGRAM}"]
    subprocess.run(["make", "-C", ROOT, *built, *arguments], check=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def test_uninstall_removes_what_install_staged_and_nothing_else():
    stage = Path("a stage").resolve()
    make("install", f"DESTDIR={stage}")
    runnable = {name: os.access(stage / name, os.X_OK) for name in contents(stage)}
    assert len(runnable) == 5
    assert [name for name in runnable if runnable[name]] == ["usr/local/bin/gpuprep"]
    (stage / "usr/local/bin/other").touch()
    make("uninstall", f"DESTDIR={stage}")
    assert list(contents(stage)) == ["usr/local/bin/other"]


def test_the_page_is_well_formed_and_its_examples_run(prefix):
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", prefix / PAGE], check=True)
    shown = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=200", prefix / PAGE], text=True)
    examples = re.findall(
        r"^ +((?:echo|gpuprep) .*)", re.sub(".\b", "", shown).split("\nEXAMPLES")[1], re.M
    )
    assert len(examples) > 3
    save("images/cats/a.jpg")
    env = {**os.environ, "PATH": f"{prefix}/bin", "GPUPREP_DEVICE": "cpu"}
    for example in examples:
        subprocess.run(example, shell=True, env=env, check=True)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(prefix, tmp_path_factory, shell):
    Path("my spec.json").touch()
    home = tmp_path_factory.mktemp("home")
    flags, setup = SHELLS[shell]
    # After Tab, Ctrl-A goes back to turn the line into a command that records its words.
    lines = [f"gpuprep {typed}\t\x01record " for typed in COMPLETIONS]
    (home / "record").write_text('#!/bin/sh\nfor word; do :; done; echo "$word" >>~/words\n')
    (home / "record").chmod(0o755)
    path = f"{prefix}/bin:{home}:{os.environ['PATH']}"
    env = {"PATH": path, "HOME": str(home), "P": str(prefix), "TERM": "dumb"}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "\n".join([setup, *lines, "exit\n"]).encode())
    session = ["setsid", "--ctty", "--wait", shell, *flags, "-i"]
    subprocess.run(session, stdin=terminal, env=env, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (home / "words").read_text().splitlines() == list(COMPLETIONS.values())
