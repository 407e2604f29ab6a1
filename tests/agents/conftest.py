"""Gives each test a `rig`, once for every chosen client that its `only` mark admits."""

from collections.abc import Iterator

import pytest

from harness.clients import CLIENTS
from harness.rig import Rig, open_rig


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--client", action="append", choices=list(CLIENTS), help="a client to test [default: all]")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "rig" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only")
        chosen = metafunc.config.getoption("client") or CLIENTS
        metafunc.parametrize("rig", [name for name in chosen if not only or name in only.args], indirect=True)


@pytest.fixture
def rig(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    with open_rig(CLIENTS[request.param], tmp_path_factory.mktemp("rig")) as rig:
        yield rig
