"""A budget, fed from the transcripts that the real clients write."""

import pytest

from harness.rig import Rig

pytestmark = pytest.mark.only("claude-code", "codex", "gemini-cli")

# The scripted model uses two tokens an answer, so each costs two dollars.
BUDGET = """
defaults: false
policies:
  spend: {use: budget, with: {cap: 5, prices: {"*": {input: 1000000, output: 1000000}}}}
"""


def test_the_cap_stops_the_agent(rig: Rig) -> None:
    rig.install(BUDGET)
    # A client may write its transcript a moment late.
    results = rig.play("Make five files.", [rig.client.shell(f"sleep 0.3; touch {name}") for name in "abcde"])

    assert (rig.project / "b").exists(), results
    assert not (rig.project / "d").exists(), results
    assert "reaches the cap of $5.00" in results[-1]
