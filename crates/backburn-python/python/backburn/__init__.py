"""A policy runtime for AI agents: judges each tool call by all that came before it."""

from ._decision import Answer, Approval, ApprovalRequest, Approver, Decision, Origin, Reason, Trust, Verdict
from ._errors import BackburnError, Denied, PolicyError, StoreError, ToolError
from ._guard import Guard
from ._native import __version__
from ._session import Session

__all__ = [
    "Answer",
    "Approval",
    "ApprovalRequest",
    "Approver",
    "BackburnError",
    "Decision",
    "Denied",
    "Guard",
    "Origin",
    "PolicyError",
    "Reason",
    "Session",
    "StoreError",
    "ToolError",
    "Trust",
    "Verdict",
    "__version__",
]
