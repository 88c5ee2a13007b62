"""Real Chromium, for the tests and for `benchmarks.pages`."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from dashboards.app import dashboard_on
from tardy_core.system.loopback import listen

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

DRAWN = """title =>
    document.querySelector("main:not([hidden]) h1")?.textContent == title
    && !document.querySelector("#page[data-dash-is-loading=true]")
    && [...document.querySelectorAll(".figure")].every(each => each.querySelector(".xtick"))
"""


@contextmanager
def chromium():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Chromium is not on PATH: run `make chromium`, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-quic"])


@contextmanager
def served(workspace):
    """The link that signs a browser in."""
    with listen(0) as listener, dashboard_on(listener, workspace.root) as link:
        yield link


def at(link, path):
    """The link, to another page."""
    return link.replace("/?", f"{path}?")


def wait_for(page, title):
    """Until the page of this title is there, with every chart drawn."""
    page.wait_for_function(DRAWN, arg=title)
