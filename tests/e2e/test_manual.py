"""The manual page and completion agree with --help. tests/install shows them to real shells."""

import re

import pytest

from harness import THUMBNAIL, gpuprep, write_spec
from pictures import save


def printed(*arguments):
    return gpuprep(*arguments).stdout.decode()


def offered(*words):
    return [line.split("\t")[0] for line in printed("--complete", *words).splitlines()]


def commands():
    names = re.findall(r"^  (\w+) ", printed("--help"), re.MULTILINE)
    assert {"run", "devices"} < set(names)
    return names


def flags_of(*command):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", printed(*command, "--help"), re.MULTILINE)


def test_the_page_names_every_flag_under_its_command():
    head, *parts = printed("--manual").replace("\\-", "-").split("\n.SS ")
    sections = dict(part.split("\n.SH ")[0].split("\n", 1) for part in parts)
    assert list(sections) == commands()
    assert re.findall(r"\\fB(--[\w-]+)", head) == flags_of()
    for name, section in sections.items():
        assert re.findall(r"\\fB(--[\w-]+)", section) == flags_of(name)


def test_every_command_flag_and_op_is_offered():
    assert offered("") == offered("help", "") == commands()
    assert offered("-") == flags_of()
    for name in commands():
        assert offered(name, "--") == [*flags_of(name), "--help"]
    assert offered("ops", "") == re.findall(r"^(\w+): ", printed("ops").split("every op")[0], re.M)


@pytest.mark.parametrize("flag", ["--format", "--device", "--on-error"])
def test_the_choices_offered_are_those_accepted(flag):
    refusal = gpuprep("run", write_spec(THUMBNAIL), save("a.jpg"), flag, "?", code=2).stderr
    accepted = re.split(", | or ", refusal.strip().split("expected ")[1])
    assert offered("run", flag, "") == [word for word in accepted if word != "opencl:N"]


def test_files_are_left_to_the_shell_and_numbers_to_the_user():
    for words in (["-o", ""], ["--list", "-"], ["--trace=a"], ["--shuffle", ""], ["--seed=1", ""]):
        assert gpuprep("--complete", "run", *words, code=1).stdout == b""
    assert offered("run", "--seed", "") == offered("nonsense", "") == []
