import contextlib

import pytest

from ..cluster import Sandbox, awkward
from ..cluster.processes import IS_ROOT
from . import product
from .browser import Browser

SKIPPED = 77  # CTest's SKIP_RETURN_CODE


@pytest.fixture(scope="session", autouse=True)
def installed():
    """The test users may not be able to reach the build folder, so they run copies."""
    with Sandbox() as box:
        product.copy_to(box.path)
        yield


@pytest.fixture
def sandbox():
    with Sandbox() as box:
        yield box


@pytest.fixture(scope="module")
def module_sandbox():
    with Sandbox() as box:
        yield box


@pytest.fixture(scope="module")
def scene(module_sandbox):
    """The awkward cluster, for tests that leave it as it is."""
    return awkward.start(module_sandbox)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with contextlib.closing(Browser(tmp_path_factory.mktemp("browser"))) as chromium:
        yield chromium


def pytest_collection_modifyitems(items):
    for item in items:
        if not IS_ROOT and {"sandbox", "module_sandbox"} & set(item.fixturenames):
            item.add_marker(pytest.mark.skip(reason="needs root, to act as several users"))


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter.stats.get("skipped"):
        session.exitstatus = SKIPPED
