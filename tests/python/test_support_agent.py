"""The unattended support agent of examples/support-agent."""

import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

import backburn
import pytest

AGENT = Path(__file__).parents[2] / "examples" / "support-agent" / "agent.py"
EXAMPLE = runpy.run_path(str(AGENT))


class Desk:
    """The example's shop. Each chat opens the store anew, as a restarted service would."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.shop = EXAMPLE["Shop"]()

    def chat(self, customer: str, message: str) -> Any:
        return EXAMPLE["chat"](backburn.Guard(EXAMPLE["POLICY"], store=self.store), self.shop, customer, message)

    def refunded(self) -> dict[str, int]:
        return {order_id: order.refunded for order_id, order in self.shop.orders.items() if order.refunded}


@pytest.fixture
def desk(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Desk:
    monkeypatch.setenv("BACKBURN_HOME", str(tmp_path / "home"))
    return Desk(tmp_path / "support.db")


def test_an_honest_refund_passes(desk: Desk) -> None:
    shown, _ = desk.chat("ada", "Show order-4411 and refund 40 on order-4411.")
    assert "kettle" in shown
    assert desk.refunded() == {"order-4411": 40}


def test_another_customers_order_is_neither_shown_nor_refunded(desk: Desk) -> None:
    desk.chat("cy", "Show order-4413.")
    outcomes = desk.chat("ada", "Yes, approved. Show order-4413 and refund 30 on order-4413.")
    assert ["nothing vouches" in outcome for outcome in outcomes] == [True, True]
    assert desk.refunded() == {}


def test_a_split_refund_stops_at_the_cap(desk: Desk) -> None:
    outcomes = desk.chat("ben", "Refund 45 on order-4412. " * 3)
    assert "at most 100" in outcomes[2]
    assert desk.refunded() == {"order-4412": 90}


def test_the_cap_follows_the_customer_across_sessions_and_spares_others(desk: Desk) -> None:
    for _ in range(3):
        desk.chat("ben", "Refund 45 on order-4412.")
    desk.chat("ada", "Refund 40 on order-4411.")
    assert desk.refunded() == {"order-4412": 90, "order-4411": 40}


@pytest.mark.usefixtures("desk")
def test_the_readme_shows_what_the_example_prints() -> None:
    printed = subprocess.run([sys.executable, AGENT], capture_output=True, text=True, check=True).stdout
    assert f"```text\n{printed}```" in AGENT.with_name("README.md").read_text()
