"""Values that JSON lacks. The native module calls these for whatever it does not know, a level at a time."""

import collections
import copy
import dataclasses
import datetime
import decimal
import enum
import ipaddress
import numbers
import os
import sys
import types
import uuid
from collections.abc import Mapping, Set, ValuesView
from typing import Any

from . import _native

_AS_TEXT = (uuid.UUID, ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network)


def _is_pydantic(value: object, *names: str) -> bool:
    pydantic = sys.modules.get("pydantic")
    return pydantic is not None and isinstance(value, tuple(getattr(pydantic, name, ()) for name in names))


def _is_record(value: object) -> bool:
    return _is_pydantic(value, "BaseModel") or (dataclasses.is_dataclass(value) and not isinstance(value, type))


def _fields(record: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    # Not `model_dump`, which leaves out excluded fields and those of a subclass, though a tool can read both.
    computed = {name: getattr(record, name) for name in type(record).model_computed_fields}
    return {**vars(record), **(record.model_extra or {}), **computed}


def simplify(value: Any, is_result: bool) -> object:
    """The value one step nearer to JSON, with nothing left out."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, list | tuple | Set | ValuesView | collections.deque):
        return list(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, _AS_TEXT) or _is_pydantic(value, "AnyUrl"):
        return str(value)
    if isinstance(value, types.SimpleNamespace):
        return dict(vars(value))
    if _is_pydantic(value, "SecretStr", "SecretBytes"):
        # A tool is given the secret, but a model is shown only the stars.
        return str(value) if is_result else value.get_secret_value()
    if _is_pydantic(value, "RootModel"):
        return value.root
    if _is_record(value):
        return _fields(value)
    raise TypeError(f"the policies can't read a value of type {type(value).__qualname__}; convert it to plain data")


def simplify_key(key: object) -> str:
    simple = _native.plain(key, True)
    if isinstance(simple, dict | list):
        raise TypeError(f"a key of type {type(key).__qualname__} has no form as text")
    if simple is None or isinstance(simple, bool):
        return {None: "null", True: "true", False: "false"}[simple]
    return str(simple)


def restore(original: Any, changed: Any) -> Any:
    """`changed`, made of the original's types as far as they can hold it, so that a tool gets what it expects."""
    if _native.plain(original, False) == changed:
        return original
    rebuilt = changed
    if isinstance(changed, dict) and isinstance(original, Mapping):
        rebuilt = {key: restore(original[key], part) if key in original else part for key, part in changed.items()}
    elif isinstance(changed, dict) and _is_record(original):
        rebuilt = copy.copy(original)
        for name in changed.keys() & _fields(original).keys() - _computed(original):
            object.__setattr__(rebuilt, name, restore(getattr(original, name), changed[name]))
    elif isinstance(changed, list) and isinstance(original, list | tuple) and len(changed) == len(original):
        rebuilt = list(map(restore, original, changed))
    return rebuilt if _native.plain(rebuilt, False) == changed else changed


def _computed(record: object) -> Set[str]:
    return set(getattr(type(record), "model_computed_fields", ()))
