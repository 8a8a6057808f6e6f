"""A report in headless Chromium, for tests, the benchmark and the picture in the docs."""

import shutil
from contextlib import contextmanager

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LAPTOP, PHONE = {"width": 1366, "height": 800}, {"width": 390, "height": 800}


@contextmanager
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise FileNotFoundError("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def opened(browser, path, viewport=LAPTOP):
    """The page, once it is drawn. It must neither log anything nor ask for anything but its own file."""
    url, troubles = path.resolve().as_uri(), []
    with browser.new_page(viewport=viewport) as page:
        page.set_default_timeout(120_000)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.stack))
        page.on("request", lambda request: request.url == url or troubles.append(request.url))
        page.goto(url)
        assert not troubles, troubles
        settle(page)
        yield page
    assert not troubles, troubles


def settle(page, matches=""):
    """Wait until the count of matching rows starts like this and every figure is drawn."""
    page.wait_for_function(
        "start => matches.textContent.startsWith(start) && document.body.ariaBusy === 'false'", arg=matches
    )
