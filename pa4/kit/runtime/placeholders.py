"""Stands in for a package that is not installed, so that an unused import costs nothing."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
OTHERS = "getitem setitem delitem enter contains neg pos invert abs round lt le gt ge"


class Placeholder:
    """Gives itself for every attribute, call, item and operator, after telling `on_use`."""

    def __init__(self, on_use: Callable[[], None]) -> None:
        object.__setattr__(self, "_on_use", on_use)

    def _use(self, *args: Any, **kwargs: Any) -> "Placeholder":
        self._on_use()
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """As a decorator, it leaves the function or the class as it is."""
        self._on_use()
        is_decorating = len(args) == 1 and (inspect.isfunction(args[0]) or inspect.isclass(args[0]))
        return args[0] if is_decorating and not kwargs else self

    def __setattr__(self, name: str, value: Any) -> None:
        self._on_use()

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return []
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Any]:
        """Give a loop nothing, and an assignment such as `fig, ax = ...` as much as it asks for."""
        self._on_use()
        caller = sys._getframe(1)
        for step in dis.get_instructions(caller.f_code):
            if step.offset == caller.f_lasti and step.opname.startswith("UNPACK_"):
                return iter([self] * sum(divmod(step.arg or 0, 256)))
        return iter(())

    def __index__(self) -> int:
        self._on_use()
        return 0

    __len__ = __index__

    def __bool__(self) -> bool:
        return True

    def __format__(self, spec: str) -> str:
        return "?"

    def __exit__(self, *error: object) -> None:
        return None

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        return (type("Placeholder", (), {}),)


for _name in (*OTHERS.split(), *(side + name for name in OPERATORS.split() for side in ("", "r"))):
    setattr(Placeholder, f"__{_name}__", Placeholder._use)
