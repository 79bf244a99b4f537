"""Drives the web build in headless Chromium: check.py FOLDER PROGRAM [PICTURES].

FOLDER is what build.sh made, and PROGRAM a desktop release build to compare it with.
It needs `pip install playwright`, and `chromium` on the path.
"""

import base64
import functools
import gzip
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
import zlib
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

MODELS = Path(__file__).parents[2] / "models"

FAULTS: list[str] = []
REQUESTS: list[str] = []

# A canvas has no elements to find, so these are places in a page of 1280 by 720.
FIRST_KNOB = (70, 284)
FIRST_LESSON = (200, 200)
A_PREDICTION = (640, 485)
THIRTEEN_WORKERS = (210, 250)
TEXT_TAB = (90, 56)
THE_TEXT = (250, 300)

DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "dropped.ron"));
  document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

# Runs one errand as the page would.
RUN_IN_WORKER = """async (request) => {
  globalThis.program ??= await WebAssembly.compileStreaming(fetch("surgelab_bg.wasm"));
  globalThis.worker ??= new Worker("worker.js", { type: "module" });
  worker.postMessage({ program, request });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.cause ? reject(data.cause) : data.news && resolve(data.news));
  });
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
        if FAULTS:
            sys.exit(f"failed: {FAULTS}")
        quiet = quiet + 1 if page.get_attribute("body", "aria-busy") == "false" else 0
        if quiet == 6:
            return page.get_attribute("canvas", "aria-label") or ""
    sys.exit("failed: the page never came to rest")


def visit(browser: Browser, address: str) -> Page:
    """Opens an address as a new user would, with nothing stored."""
    page = browser.new_page(viewport={"width": 1280, "height": 720}, permissions=["clipboard-read", "clipboard-write"])
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: FAULTS.append(str(error)))
    page.on("console", lambda message: FAULTS.append(message.text) if message.type == "error" else None)
    page.context.on("request", lambda request: REQUESTS.append(request.url))
    page.goto(address)
    return page


def press(page: Page, *keys: str) -> str:
    page.focus("canvas")
    for key in keys:
        page.keyboard.press(key)
        settle(page)
    return settle(page)


def click(page: Page, place: tuple[int, int]) -> str:
    page.mouse.click(*place, delay=200)
    return settle(page)


def check_link(browser: Browser, page: Page, picture: Path) -> str:
    """Copies the link, and holds a fresh page and a reloaded one to what this one says."""
    said = settle(page)
    press(page, "l")
    link: str = page.evaluate("navigator.clipboard.readText()")
    with visit(browser, link) as fresh:
        expect(settle(fresh) == said, f"the link opens to the same numbers: {said}")
        fresh.screenshot(path=picture)
    page.reload()
    expect(settle(page) == said, "so does a reload")
    return link


def check_knobs(browser: Browser, address: str, pictures: Path) -> None:
    with visit(browser, address) as page:
        before = settle(page)
        page.screenshot(path=pictures / "start.png")
        expect("served" in before and click(page, FIRST_KNOB) != before, "a knob changes the results")
        link = check_link(browser, page, pictures / "linked.png")
        for name, keys in [("sweep", ["2", "Control+Enter"]), ("answer", ["3", "Control+Enter"]), ("gallery", ["g"])]:
            expect("served" in press(page, *keys), f"the {name} comes to rest with no error")
            page.screenshot(path=pictures / f"{name}.png")
    with visit(browser, link[:-9]) as page:
        expect("damaged" in settle(page), "a damaged link is explained")
        page.screenshot(path=pictures / "damaged.png")
        packed = base64.urlsafe_b64encode(zlib.compress(b" " * 2**21)).decode().rstrip("=")
        page.goto(f"{address}#lab1.{packed}")
        expect("too large" in settle(page), "so is an oversized one")


def check_lesson(browser: Browser, address: str, pictures: Path) -> None:
    with visit(browser, address) as page:
        settle(page)
        press(page, "g")
        expect("step 1 of 4, with 0 done" in click(page, FIRST_LESSON), "the gallery opens a lesson")
        page.screenshot(path=pictures / "question.png")
        for step in [1, 2, 3]:
            expect(f"with {step} done" in click(page, A_PREDICTION), f"a prediction reveals step {step}")
            press(page, "n")
        expect("step 4 of 4, with 3 done" in settle(page), "the challenge starts unsolved")
        expect("with 4 done" in click(page, THIRTEEN_WORKERS), "a knob finishes the lesson")
        page.screenshot(path=pictures / "solved.png")
        check_link(browser, page, pictures / "solved-linked.png")


def saved(page: Page) -> str:
    with page.expect_download() as download:
        press(page, "Control+s")
    return download.value.path().read_text()


def check_files(browser: Browser, address: str, pictures: Path) -> None:
    picked, dropped = MODELS / "queue-age.ron", (MODELS / "spreadsheet.ron").read_text()
    with visit(browser, address) as page:
        before = settle(page)
        with page.expect_file_chooser() as chooser:
            press(page, "Control+o")
        chooser.value.set_files(picked)
        expect(settle(page) != before and saved(page) == picked.read_text(), "a picked file opens, and is downloaded")
        page.evaluate(DROP, dropped)
        page.wait_for_function("() => document.querySelector('canvas').ariaLabel.startsWith('Spreadsheet')")
        press(page, "e")
        page.screenshot(path=pictures / "editor.png")
        click(page, TEXT_TAB)
        click(page, THE_TEXT)
        press(page, "Control+End", "x")
        page.reload()
        settle(page)
        page.screenshot(path=pictures / "unsaved.png")
        expect(saved(page) == f"{dropped}x", "a dropped file opens, and even a half-typed edit survives a reload")


def page_seconds(browser: Browser) -> float:
    """The processor time of all pages and their workers. Unlike the clock, it leaves out the machine's other work."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return float(sum(process["cpuTime"] for process in processes if process["type"] == "renderer"))


def check_models(browser: Browser, address: str, program: str) -> None:
    with visit(browser, f"{address}font-license.txt") as page:
        page_start, desktop_start, count = page_seconds(browser), sum(os.times()[2:4]), 0
        for path in sorted(MODELS.glob("*.ron")):
            record = {"format": 1, "version": "", "experiment": {"model": path.stem}, "resolved": path.read_text()}
            request = json.dumps([{"Answer": {"Check": {"all_variants": True}}}, record])
            checks: list[dict[str, Any]] = json.loads(page.evaluate(RUN_IN_WORKER, request))["Answered"]["json"][
                "checks"
            ]
            expect(checks and all(check["passed"] for check in checks), f"the checks of {path.stem} hold")
            subprocess.run([program, "check", path, "--all-variants", "--threads=1"], capture_output=True, check=True)
            count += len(checks)
        in_browser, on_desktop = page_seconds(browser) - page_start, sum(os.times()[2:4]) - desktop_start
    print(f"{count} checks took {in_browser:.1f} s of processor time in the browser, and {on_desktop:.1f} s natively.")
    expect(in_browser <= 3 * on_desktop, "the browser has at least a third of the desktop's speed")


def main() -> None:
    folder, program = sys.argv[1:3]
    pictures = Path(sys.argv[3] if len(sys.argv) > 3 else f"{folder}-pictures")
    size = sum(len(gzip.compress(file.read_bytes(), 6)) for file in Path(folder).iterdir())
    expect(size < 5e6, f"the download is under 5 MB with gzip: {size:,} bytes")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    with sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for check in [check_knobs, check_lesson, check_files]:
            check(browser, address, pictures)
        check_models(browser, address, program)
    expect(
        all(url.startswith((address, "data:", "blob:")) for url in REQUESTS), "no other server is asked for anything"
    )


if __name__ == "__main__":
    main()
