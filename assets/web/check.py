"""Drives the web build in headless Chromium: check.py FOLDER PROGRAM [PICTURES].

FOLDER is what build.sh made, and PROGRAM a desktop build to compare it with. Needs `pip install playwright` and chromium.
"""

import functools
import http.server
import json
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserContext, Page, sync_playwright

MODELS = Path(__file__).parents[2] / "models"

# Runs one errand as the page would, and times it without the worker's start.
RUN_IN_WORKER = """async (request) => {
  globalThis.program ??= await WebAssembly.compileStreaming(fetch("surgelab_bg.wasm"));
  globalThis.worker ??= new Worker("worker.js", { type: "module" });
  const start = performance.now();
  worker.postMessage({ program, request });
  const news = await new Promise((resolve) => (worker.onmessage = ({ data }) => data.news && resolve(data.news)));
  return [news, (performance.now() - start) / 1000];
}"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"failed: {what}")
    print(f"ok: {what}")


def settle(page: Page) -> str:
    """Waits until no work is left, and gives the results as a screen reader hears them."""
    quiet = 0
    for _ in range(3000):
        page.wait_for_timeout(100)
        quiet = quiet + 1 if page.get_attribute("body", "aria-busy") == "false" else 0
        if quiet == 6:
            return page.get_attribute("canvas", "aria-label") or ""
    sys.exit("failed: the page never came to rest")


def visit(context: BrowserContext, address: str) -> Page:
    page = context.new_page()
    page.on("pageerror", lambda error: print(f"the page failed: {error}"))
    page.goto(address)
    settle(page)
    page.focus("canvas")
    return page


def press(page: Page, *keys: str) -> str:
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_timeout(300)
    return settle(page)


def check_links(context: BrowserContext, address: str, pictures: Path) -> None:
    page = visit(context, address)
    before = settle(page)
    page.screenshot(path=pictures / "start.png")
    page.mouse.click(70, 284, delay=200)
    after = settle(page)
    expect("served" in before and after != before, "a knob changes the results")
    press(page, "l")
    link = page.evaluate("navigator.clipboard.readText()")
    fresh = visit(context, link)
    expect(settle(fresh) == after, f"the link opens to the same numbers: {after}")
    fresh.screenshot(path=pictures / "linked.png")
    fresh.close()
    page.reload()
    expect(settle(page) == after, "the work survives a reload")
    page.focus("canvas")
    press(page, "2", "Control+Enter")
    page.screenshot(path=pictures / "sweep.png")
    page.close()
    damaged = visit(context, link[:-9])
    expect("damaged" in settle(damaged), "a damaged link is explained")
    damaged.screenshot(path=pictures / "damaged.png")
    damaged.close()


def check_models(context: BrowserContext, address: str, program: str) -> None:
    page = context.new_page()
    page.goto(f"{address}font-license.txt")
    in_browser = on_desktop = 0.0
    for path in sorted(MODELS.glob("*.ron")):
        record = {"format": 1, "version": "", "experiment": {"model": path.stem}, "resolved": path.read_text()}
        news, seconds = page.evaluate(RUN_IN_WORKER, json.dumps([{"Answer": "Run"}, record]))
        checks: list[dict[str, Any]] = json.loads(news)["Answered"]["json"]["checks"]
        expect(checks and all(check["passed"] for check in checks), f"the checks of {path.stem} hold")
        start = time.perf_counter()
        subprocess.run([program, "run", path, "--threads", "1"], capture_output=True, check=True)
        in_browser, on_desktop = in_browser + seconds, on_desktop + time.perf_counter() - start
    print(f"All models took {in_browser:.1f} s in the browser, and {on_desktop:.1f} s on one desktop thread.")
    expect(in_browser <= 3 * on_desktop, "the browser has at least a third of the desktop's speed")


def main() -> None:
    folder, program = sys.argv[1:3]
    pictures = Path(sys.argv[3] if len(sys.argv) > 3 else f"{folder}-pictures")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    with sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        context = browser.new_context(
            viewport={"width": 1280, "height": 720}, permissions=["clipboard-read", "clipboard-write"]
        )
        requests: list[str] = []
        context.on("request", lambda request: requests.append(request.url))
        check_links(context, address, pictures)
        check_models(context, address, program)
        expect(
            all(url.startswith((address, "data:")) for url in requests), "the page asks no other server for anything"
        )


if __name__ == "__main__":
    main()
