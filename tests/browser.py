"""Opening a page in a real browser, with the network off."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")

MARKUP = "</script><img src=x onerror=\"window.hacked=1\"><b id='injected'>bold</b><!--"
"""Text that would add `#injected` to a page, or set `window.hacked`, if it were taken as HTML."""


@contextmanager
def open_page(target, *, width=1280, height=900):
    """Yield a Playwright page that shows a file, or a URL of the test's own server.

    Console errors, uncaught exceptions and requests for anything else gather in `page.errors`.
    Any that are left there at the end of the block fail the test, as does `MARKUP` taking effect.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if program is None:
        pytest.skip("needs Chromium")
    url = target if str(target).startswith("http://") else Path(target).resolve().as_uri()
    errors = []

    def only_the_page(route):
        if urlsplit(route.request.url)[:2] == urlsplit(url)[:2]:
            route.continue_()
        else:
            errors.append(f"requested {route.request.url}")
            route.abort()

    def note_error(message):
        if message.type == "error":
            errors.append(message.text)

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        context = browser.new_context(
            viewport={"width": width, "height": height}, offline=url.startswith("file:")
        )
        context.route("**/*", only_the_page)
        page = context.new_page()
        page.errors = errors
        page.on("console", note_error)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(url)
        yield page
        assert not errors
        assert page.evaluate("!window.hacked && !document.getElementById('injected')")
        browser.close()
