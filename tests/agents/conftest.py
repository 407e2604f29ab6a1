"""Gives each test a `rig`, once for every chosen client that its `only` mark admits."""

from collections.abc import Iterator

import pytest

from harness.clients import CLIENTS
from harness.rig import Rig, open_rig


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--client", action="append", choices=list(CLIENTS), help="a client to test [default: all]")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    def is_wanted(item: pytest.Function) -> bool:
        client, only = item.callspec.params["rig"], item.get_closest_marker("only")
        return client in (config.getoption("client") or CLIENTS) and (not only or client in only.args)

    items[:] = [item for item in items if "rig" not in item.fixturenames or is_wanted(item)]


@pytest.fixture(params=list(CLIENTS))
def rig(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    with open_rig(CLIENTS[request.param], tmp_path_factory.mktemp("rig")) as rig:
        yield rig
