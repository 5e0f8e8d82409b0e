from collections.abc import Iterable
from typing import Any


class Batch(tuple[Any, Any]):
    """Unpacks as `images, labels`. It stays valid for as long as any part of it is held."""

    index: Any
    """Each row's position in `Loader.paths`."""
    repeat: Any
    """True for a row that only stands in for a missing one."""

    # Frameworks rebuild a tuple from its items alone, hence the defaults.
    def __new__(cls, pair: Iterable[Any], index: Any = None, repeat: Any = None) -> "Batch":
        batch = super().__new__(cls, pair)
        batch.index, batch.repeat = index, repeat
        return batch

    @property
    def images(self) -> Any:
        return self[0]

    @property
    def labels(self) -> Any:
        return self[1]

    def to(self, *arguments: Any, **options: Any) -> "Batch":
        """Moves the tensors to a device, as Lightning and Accelerate ask of a batch."""
        pair = (part.to(*arguments, **options) if hasattr(part, "to") else part for part in self)
        return Batch(pair, self.index, self.repeat)
