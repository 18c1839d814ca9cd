"""Assigning to an object's attribute would change nothing that is drawn, so it is refused."""

from typing import TYPE_CHECKING


class ReadOnly:
    """Users' subclasses may still add attributes of their own."""

    # What to do instead.
    _advice: str

    # Type checkers would take this to allow any attribute.
    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            if name[0] != "_" and "_advice" in vars(type(self)):
                kind = type(self).__name__
                raise AttributeError(f"{kind}.{name} cannot be assigned: {self._advice}")
            super().__setattr__(name, value)
