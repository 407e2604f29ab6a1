"""The package's exceptions."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._decision import Decision


class BackburnError(Exception):
    """The base of all that backburn raises."""


class Denied(BackburnError):
    """A call must not run, or a text must not be shown. The message is fit to give to the agent."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return self.decision.explain()


class ToolError(BackburnError):
    """Stands in for a tool's exception whose message a policy has changed."""


class PolicyError(BackburnError):
    """The policy does not load."""


class StoreError(BackburnError):
    """The store or the server can't be used."""
