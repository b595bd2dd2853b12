"""Times a folder of SVG files to PNG files over white, by Drypoint and by a warm Chromium, and prints JSON. Linux only.

Usage: browser.py DRYPOINT CHROMIUM FOLDER WIDTH

Drypoint's time is that of a whole process. Chromium's leaves out its start and its first pictures. It shows each file
as an image, in one page with no network, and is not made to wait for embedded fonts.
"""

import base64
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

DRYPOINT_RUNS = 9
WARM_UP_FILES = 10
# Root can start Chromium only without its sandbox. The other flags keep it off the network.
CHROMIUM_FLAGS = [
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
LOAD_IMAGE = "async url => { picture.src = url; await picture.decode(); return picture.height; }"


def time_drypoint(program: str, folder: Path, width: int) -> dict[str, Any]:
    times, peak = [], 0
    for _ in range(DRYPOINT_RUNS):
        with tempfile.TemporaryDirectory() as output:
            start = time.perf_counter()
            child = subprocess.Popen([program, "draw", folder, "-o", output, "-w", str(width), "-b", "white", "-q"])
            _, status, usage = os.wait4(child.pid, 0)
            times.append(time.perf_counter() - start)
            child.returncode = os.waitstatus_to_exitcode(status)
            peak = max(peak, usage.ru_maxrss * 1024)
            pictures = len(list(Path(output).rglob("*.png")))
    return {"name": "Drypoint", "pictures": pictures, "seconds": statistics.median(times), "memory_bytes": peak}


def proportional_bytes(process: int) -> int:
    """The memory of a process, in which a page that several share counts in part."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))


def time_chromium(program: str, files: list[Path], width: int) -> dict[str, Any]:
    # A child's peak of memory starts at its parent's, so this is imported only once Drypoint has been measured.
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as output:
        browser = playwright.chromium.launch(executable_path=shutil.which(program), args=CHROMIUM_FLAGS)
        page = browser.new_page(offline=True, viewport={"width": width, "height": 1000})
        page.set_content(f'<body style="margin:0;overflow:hidden"><img id="picture" width="{width}">')
        session = browser.new_browser_cdp_session()

        def take_screenshot(file: Path) -> bool:
            try:
                url = "data:image/svg+xml;base64," + base64.b64encode(file.read_bytes()).decode()
                height = max(1, page.evaluate(LOAD_IMAGE, url))
            except Error:
                return False
            if height > page.viewport_size["height"]:
                page.set_viewport_size({"width": width, "height": height})
            page.screenshot(path=Path(output, "picture.png"), clip={"x": 0, "y": 0, "width": width, "height": height})
            return True

        def memory() -> int:
            return sum(proportional_bytes(it["id"]) for it in session.send("SystemInfo.getProcessInfo")["processInfo"])

        for file in files[:WARM_UP_FILES]:
            take_screenshot(file)
        pictures, seconds, peak = 0, 0.0, 0
        for file in files:
            page.set_viewport_size({"width": width, "height": 1000})
            start = time.perf_counter()
            pictures += take_screenshot(file)
            seconds += time.perf_counter() - start
            peak = max(peak, memory())
        name = f"Chromium {browser.version}"
        browser.close()
    return {"name": name, "pictures": pictures, "seconds": seconds, "memory_bytes": peak}


def main() -> None:
    drypoint, chromium, folder, width = sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])
    ours = time_drypoint(drypoint, folder, width)
    json.dump([ours, time_chromium(chromium, sorted(folder.rglob("*.svg")), width)], sys.stdout)


if __name__ == "__main__":
    main()
