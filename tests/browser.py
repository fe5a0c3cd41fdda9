"""Real Chromium, with every console error and every request to the outside made a failure."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def browser():
    names = (
        os.environ.get("ROCSUMM_CHROMIUM", ""),
        "chromium",
        "chromium-browser",
        "google-chrome",
    )
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("browser: no Chromium on PATH, and ROCSUMM_CHROMIUM names none")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    faults = []

    def guard(route):
        if route.request.url.startswith(("file://", "http://127.0.0.1:")):
            route.continue_()
        else:
            faults.append(f"outside request: {route.request.url}")
            route.abort()

    with browser.new_context() as context:
        context.route("**/*", guard)
        context.on("console", lambda line: line.type == "error" and faults.append(line.text))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("dialog", lambda dialog: (faults.append("a script ran"), dialog.dismiss()))
        yield context.new_page()
    assert faults == []
