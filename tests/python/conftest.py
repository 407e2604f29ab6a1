from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def own_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """No test sees the user's own policy, store or token."""
    monkeypatch.setenv("BACKBURN_HOME", str(tmp_path / "backburn-home"))
    monkeypatch.delenv("BACKBURN_TOKEN", raising=False)
