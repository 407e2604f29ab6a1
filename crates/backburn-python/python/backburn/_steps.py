"""Runs one piece of logic from plain and from async code.

The logic is a generator. It yields each function that may wait, and is sent what that returned.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Generator
from typing import Any, TypeVar

T = TypeVar("T")
Steps = Generator[Callable[[], Any], Any, T]


def perform(steps: Steps[T]) -> T:
    resume: Callable[[Any], Callable[[], Any]] = steps.send
    outcome: Any = None
    while True:
        try:
            step = resume(outcome)
        except StopIteration as end:
            done: T = end.value
            return done
        try:
            resume, outcome = steps.send, step()
            if inspect.isawaitable(outcome):
                outcome = _wait_for(outcome)
        except BaseException as error:
            resume, outcome = steps.throw, error


async def aperform(steps: Steps[T]) -> T:
    resume: Callable[[Any], Callable[[], Any]] = steps.send
    outcome: Any = None
    while True:
        try:
            step = resume(outcome)
        except StopIteration as end:
            done: T = end.value
            return done
        try:
            resume, outcome = steps.send, await call_off_loop(step)
        except GeneratorExit:
            raise
        except BaseException as error:
            resume, outcome = steps.throw, error


async def call_off_loop(function: Callable[[], Any]) -> Any:
    """Awaits an async function, and gives any other a thread."""
    outcome = function() if inspect.iscoroutinefunction(function) else await asyncio.to_thread(function)
    return await outcome if inspect.isawaitable(outcome) else outcome


def _wait_for(awaitable: Awaitable[T]) -> T:
    async def wait() -> T:
        return await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        if inspect.iscoroutine(awaitable):
            awaitable.close()
        raise TypeError("an async approver can't answer a plain call that blocks the loop; use `arun` or an async tool")
    return asyncio.run(wait())
