"""Values under the names of a model's scalars."""

from __future__ import annotations

import difflib
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ._errors import UnknownNameError

# NumPy and pandas are imported where they are used, so that the package loads quickly, and without them.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[np.float64]
else:
    Array = Any

T = TypeVar("T")
_MOST_NAMES_SHOWN = 6


def array_of(doubles: bytearray) -> Array:
    """Shares their memory."""
    import numpy as np
    return np.frombuffer(doubles)


def floats_of(doubles: bytearray) -> list[float]:
    return list(memoryview(doubles).cast("d"))


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMES_SHOWN
    return ", ".join(names[:_MOST_NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")


def unknown_name(name: object, known: Sequence[str], owner: str) -> UnknownNameError:
    text = str(name)
    near = [other for other in known if other.startswith(text + ".") or other.endswith("." + text)]
    near = near or difflib.get_close_matches(text, known, n=3)
    advice = f"did you mean {listed(near)}?" if near else f"it has {listed(known) or 'none'}"
    return UnknownNameError(f"{owner} has no `{text}`; {advice}")


class Named(Mapping[str, T]):
    """A mapping from the names of scalars. An array's name gives its elements too, along the last axes."""

    _owner = "the result"
    # A mapping would compare its values, which arrays do not allow.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys

    @abstractmethod
    def _value(self, position: int) -> T: ...

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self._keys)}

    @cached_property
    def _arrays(self) -> dict[str, dict[tuple[int, ...], int]]:
        """For each array, the position of each element."""
        arrays: dict[str, dict[tuple[int, ...], int]] = {}
        for position, name in enumerate(self._keys):
            array, _, subscripts = name.rpartition("[")
            if subscripts.endswith("]"):
                arrays.setdefault(array, {})[tuple(map(int, subscripts[:-1].split(",")))] = position
        return arrays

    def _array(self, name: str) -> Any:
        import numpy as np
        elements = self._arrays[name]
        shape = tuple(max(subscripts) for subscripts in zip(*elements))
        if math.prod(shape) != len(elements):
            raise UnknownNameError(f"{self._owner} has only some elements of `{name}`")
        values = np.stack([np.asarray(self._value(elements[at])) for at in sorted(elements)], axis=-1)
        return values.reshape(values.shape[:-1] + shape)

    def __getitem__(self, name: str) -> T:
        key = name.replace(" ", "") if isinstance(name, str) else None  # as in `T[2, 3]`
        if key in self._positions:
            return self._value(self._positions[key])
        if key in self._arrays:
            whole: T = self._array(key)
            return whole
        raise unknown_name(name, self._keys, self._owner)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name.replace(" ", "") in self._positions or name in self._arrays)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._keys)


class Columns(Named[Array]):
    """An array for each name."""

    def __init__(self, keys: Sequence[str], columns: Sequence[bytearray]) -> None:
        super().__init__(keys)
        self._columns = columns

    def _value(self, position: int) -> Array:
        return array_of(self._columns[position])

    def __repr__(self) -> str:
        return f"<Columns: {listed(self._keys)}>"
