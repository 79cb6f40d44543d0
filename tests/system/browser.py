"""A page in a real browser."""

import html
import json
import re
import subprocess

from ..cluster.processes import IS_ROOT, program

PROBE = """<iframe src="page.html" style="width:{width}px;height:800px;border:0"></iframe><script>
onload = () => {{
  const page = frames[0], root = page.document.documentElement;
  const boxes = css => [...root.querySelectorAll(css)].map(e => e.getBoundingClientRect());
  document.body.textContent = JSON.stringify({{
    overflow: root.scrollWidth - root.clientWidth, text: root.innerText,
    requests: page.performance.getEntriesByType('resource').length,
    active: root.querySelectorAll('script,img,[src],a').length,
    background: page.getComputedStyle(page.document.body).backgroundColor,
    measured: {measure}}});
}}</script>"""


def open_page(tmp_path, width, dark, measure):
    """Checks tmp_path/page.html for what holds of every page. Returns its text, and the value of
    `measure`, a JavaScript expression that may use `root` and `boxes(css)`."""
    (tmp_path / "probe.html").write_text(PROBE.format(width=width, measure=measure))
    dom = subprocess.run(
        [
            program("chromium"),
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={tmp_path}/profile",
            "--allow-file-access-from-files",
            f"--blink-settings=preferredColorScheme={int(not dark)}",
            *(["--no-sandbox"] if IS_ROOT else []),
            "--dump-dom",
            f"file://{tmp_path}/probe.html",
        ],
        capture_output=True,
        text=True,
        timeout=180,
    ).stdout

    page = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom)[1]))
    assert (page["overflow"], page["requests"], page["active"]) == (0, 0, 0)
    assert (int(re.search(r"\d+", page["background"])[0]) < 64) == dark
    return page["text"], page["measured"]
