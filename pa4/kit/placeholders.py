"""Stands in for a package that is not installed, so that an unused import costs nothing."""

from collections.abc import Callable, Iterator
from typing import Any


class Placeholder:
    """Gives itself for every attribute, call and item, after telling `on_use`."""

    def __init__(self, on_use: Callable[[], None]) -> None:
        object.__setattr__(self, "_on_use", on_use)

    def _use(self, *args: Any, **kwargs: Any) -> "Placeholder":
        self._on_use()
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = _use
    __or__ = __ror__ = __add__ = __radd__ = __mul__ = __rmul__ = __contains__ = _use

    def __setattr__(self, name: str, value: Any) -> None:
        self._on_use()

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return []
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Any]:
        self._on_use()
        return iter(())

    def __exit__(self, *error: object) -> None:
        return None

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        return (type("Placeholder", (), {}),)
