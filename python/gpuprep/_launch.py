"""What a loader's child is started with."""

import json
import operator
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from gpuprep._child import Argument, Attachment, Child

Path = str | bytes | os.PathLike[str]
Spec = Path | Mapping[str, Any]
Classes = Path | Iterable[str] | None
Shard = Literal["auto"] | tuple[int, int] | None

# A launcher may set these after the loader is made.
LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_", "SLURM_", "CUDA_VISIBLE_DEVICES", "GPUPREP")


@dataclass(frozen=True)
class Rank:
    """Where this process stands among the others."""

    shard: str
    variables: dict[str, str]

    @classmethod
    def find(cls, shard: Shard) -> "Rank":
        distributed = sys.modules.get("torch.distributed")
        if (
            shard == "auto"
            and distributed
            and distributed.is_available()
            and distributed.is_initialized()
        ):
            shard = (distributed.get_rank(), distributed.get_world_size())
        if not isinstance(shard, str):
            index, count = map(operator.index, shard or (0, 1))
            return cls(f"{index}/{count}", _launcher_variables())
        return cls(shard, _launcher_variables())


def _launcher_variables() -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if name.startswith(LAUNCHER_VARIABLES)
    }


def _to_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # such as a mean from NumPy or torch
        return value.tolist()
    raise TypeError(f"a spec cannot hold a {type(value).__name__}")


def _describe_spec(spec: Spec) -> Argument:
    if isinstance(spec, Mapping):
        return Attachment("spec", [json.dumps(spec, default=_to_json)], b"\n")
    return os.fsdecode(spec)


def _describe_input(input: Path | Iterable[Path]) -> list[Argument]:
    """It ends the flags."""
    if isinstance(input, str | bytes | os.PathLike):
        return ["--", os.fsdecode(input)]
    paths = [os.fsdecode(path) for path in input]
    if any("\0" in path for path in paths):
        raise ValueError("a path cannot hold a NUL")
    return ["--paths", Attachment("paths", paths, b"\0"), "--"]


def _describe_classes(classes: Classes) -> list[Argument]:
    if classes is None:
        return []
    if isinstance(classes, str | bytes | os.PathLike):
        return ["--classes", os.fsdecode(classes)]
    quoted = ['"' + name.replace('"', '""') + '"' for name in classes]
    return ["--classes", Attachment("classes", quoted, b"\n")]


class Launch:
    """Fixed when the loader is made, so that a later child does what the first did."""

    def __init__(
        self, spec: Spec, input: Path | Iterable[Path], classes: Classes, **options: object
    ) -> None:
        self._folder = os.getcwd()
        self._arguments = _describe_classes(classes)
        for name, value in options.items():
            flag = "--" + name.replace("_", "-")
            if value is not None and value is not False:
                self._arguments.append(flag if value is True else f"{flag}={value}")
        self._arguments += _describe_input(input)
        self._arguments.insert(self._arguments.index("--") + 1, _describe_spec(spec))

    def start(self, rank: Rank) -> Child:
        launcher = _launcher_variables()
        others = {name: value for name, value in os.environ.items() if name not in launcher}
        return Child(
            [f"--shard={rank.shard}", *self._arguments], self._folder, others | rank.variables
        )
