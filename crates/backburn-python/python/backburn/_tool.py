"""The `tool` decorator."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

if TYPE_CHECKING:
    from ._session import Session

F = TypeVar("F", bound=Callable[..., Any])


class Tools:
    """What has a `tool` decorator."""

    def _session_for_tool(self) -> Session:
        raise NotImplementedError

    @overload
    def tool(
        self, function: F, /, *, name: str | None = None, server: str | None = None, ignore: Collection[str] = ()
    ) -> F: ...

    @overload
    def tool(
        self, /, *, name: str | None = None, server: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        server: str | None = None,
        ignore: Collection[str] = (),
    ) -> F | Callable[[F], F]:
        """Has each call of a function, and its result, judged. A denial raises `Denied`.

        The policies see every parameter, defaults included, but for a method's `self` or `cls` and those in `ignore`.
        """

        def decorate(function: F) -> F:
            guarded = _guard(function, self._session_for_tool, name or function.__name__, server, ignore)
            return cast(F, functools.wraps(function)(guarded))

        return decorate if function is None else decorate(function)


def _guard(
    function: Callable[..., Any], session: Callable[[], Session], name: str, server: str | None, ignore: Collection[str]
) -> Callable[..., Any]:
    parameters = _Parameters(function, ignore)

    def run(*args: Any, **kwargs: Any) -> Any:
        return session().run(name, *parameters.bind(args, kwargs), server=server)

    async def arun(*args: Any, **kwargs: Any) -> Any:
        return await session().arun(name, *parameters.bind(args, kwargs), server=server)

    def stream(*args: Any, **kwargs: Any) -> Iterator[Any]:
        yield from run(*args, **kwargs)

    async def astream(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async for item in await arun(*args, **kwargs):
            yield item

    if inspect.isasyncgenfunction(function):
        return astream
    if inspect.isgeneratorfunction(function):
        return stream
    return arun if parameters.is_async else run


class _Parameters:
    """Turns a Python call into named arguments, and back."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._function, self._signature = function, inspect.signature(function)
        self.is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
        parameters = self._signature.parameters
        if unknown := sorted(set(ignore) - set(parameters)):
            raise TypeError(f"`ignore` names {unknown}, but the parameters are {list(parameters)}")
        self._hidden = {*ignore, *({"self", "cls"} & set(list(parameters)[:1]))}
        self._keywords = next((name for name, each in parameters.items() if each.kind is each.VAR_KEYWORD), None)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], Callable[..., Any]]:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        hidden = {name: bound.arguments[name] for name in self._hidden}
        seen = {name: value for name, value in bound.arguments.items() if name not in hidden}
        keywords = seen.pop(self._keywords, {}) if self._keywords else {}
        if clashes := sorted(keywords.keys() & bound.arguments.keys() - {self._keywords}):
            raise TypeError(f"{clashes} would name two arguments at once")

        def call(**arguments: Any) -> Any:
            named = {name: arguments.pop(name) for name in seen if name in arguments} | hidden
            # What remains came as a keyword or was added by a policy, and Python refuses it if there is no room.
            final = self._signature.bind_partial()
            final.arguments.update(named)
            return self._function(*final.args, **final.kwargs, **arguments)

        async def acall(**arguments: Any) -> Any:
            return await call(**arguments)

        return seen | keywords, acall if self.is_async else call
