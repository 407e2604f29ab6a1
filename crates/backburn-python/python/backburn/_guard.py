"""Opening a guard."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._decision import Approver
from ._errors import BackburnError, PolicyError
from ._session import ENTERED, Session, log
from ._steps import call_off_loop
from ._tool import Tools

StrPath = str | os.PathLike[str]


class Guard(Tools):
    """Judges events and remembers them. Share one between threads, tasks and forked processes.

    `policy` is a path, YAML text or a dictionary; without one, the user's own file or the default policy applies.
    `store` is "memory", a SQLite file or a PostgreSQL URL; without one, the user's own SQLite file.
    With `server`, a team server decides instead, and `token` defaults to `BACKBURN_TOKEN`.
    """

    def __init__(
        self,
        policy: StrPath | Mapping[str, Any] | None = None,
        store: StrPath | None = None,
        *,
        server: str | None = None,
        token: str | None = None,
        ca: StrPath | None = None,
        allow_plain_http: bool = False,
        timeout: float | None = None,
    ) -> None:
        if server is None:
            if (token, ca, allow_plain_http, timeout) != (None, None, False, None):
                raise ValueError("`token`, `ca`, `allow_plain_http` and `timeout` need a `server`")
            self._decider = _native.Decider.local(*_source(policy), None if store is None else os.fspath(store))
        else:
            if policy is not None or store is not None:
                raise ValueError("a server has its own policy and store, so `policy` and `store` would not apply")
            token = token or os.environ.get("BACKBURN_TOKEN")
            if not token:
                raise ValueError("a server needs a `token`, or BACKBURN_TOKEN")
            pem = None if ca is None else Path(ca).read_text()
            self._decider = _native.Decider.remote(server, token, pem, allow_plain_http, timeout)
        for notice in self._decider.notices:
            log.warning("%s", notice)

    @property
    def takes_answers(self) -> bool:
        """False for a server, which takes answers only from its approvers."""
        return self._decider.takes_answers

    def decide(self, event: Mapping[str, Any]) -> dict[str, Any]:
        """Judges and remembers one event. One that can't be read or judged is denied, with an `error`."""
        return self._decider.decide(event)

    async def adecide(self, event: Mapping[str, Any]) -> dict[str, Any]:
        decision: dict[str, Any] = await call_off_loop(lambda: self.decide(event))
        return decision

    def session(
        self,
        id: str | None = None,
        *,
        actor: str | None = None,
        parent: Session | str | None = None,
        cwd: StrPath | None = None,
        approver: Approver | None = None,
    ) -> Session:
        """One conversation. The same `id` takes it up again, and a session shares the memory of its `parent`."""
        parent = parent.id if isinstance(parent, Session) else parent
        return Session(self, uuid.uuid4().hex if id is None else id, actor, parent, cwd, approver)

    def close(self) -> None:
        """Closes the store. Later events are denied."""
        self._decider.close()

    def __enter__(self) -> Guard:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _session_for_tool(self) -> Session:
        for session in reversed(ENTERED.get()):
            if session.guard is self:
                return session
        raise BackburnError("this tool was called outside `with session:`, so it has no session to be judged in")


def _source(policy: StrPath | Mapping[str, Any] | None) -> tuple[StrPath | None, str | None]:
    """The policy's file or its text."""
    if isinstance(policy, Mapping):
        try:
            return None, json.dumps(_native.plain(policy, False), ensure_ascii=False, indent=2)
        except ValueError as error:
            raise PolicyError(f"the policy can't be read: {error}") from None
    if isinstance(policy, str) and ("\n" in policy or ": " in policy or policy.startswith("{")):
        return None, policy
    if policy == "":
        raise PolicyError("`policy` is empty; leave it out to use the user's own file or the default policy")
    return policy, None
