"""Pages in Debian's Chromium, driven through its debugging pipe."""

import base64
import fcntl
import functools
import http.server
import json
import os
import select
import subprocess
import threading

from ..cluster.processes import IS_ROOT, program

PHONE, LAPTOP = (375, 667), (1366, 768)
KEYS = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}
# Its clock is ahead by `ahead` ms, and `tick()` runs the page's timers as a minute would.
CLOCK = """{
  const now = Date.now, timers = [];
  window.ahead = 0;
  Date.now = () => now() + ahead;
  window.setInterval = (run, ms) => ms <= 60000 && timers.push(run);
  window.tick = () => Promise.all(timers.map(run => run()));
}"""
# The words whose boxes lie within the first screen.
FIRST_SCREEN = """(() => {
  const texts = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
  const seen = [], range = document.createRange();
  while (texts.nextNode()) {
    range.selectNode(texts.currentNode);
    const box = range.getBoundingClientRect();
    if (texts.currentNode.parentElement.checkVisibility() && box.width &&
        box.bottom + scrollY <= innerHeight && box.right <= innerWidth)
      seen.push(texts.currentNode.data.trim());
  }
  return seen.filter(Boolean).join(' ');
})()"""


class Browser:
    def __init__(self, folder):
        (its_input, self._commands), (self._replies, its_output) = os.pipe(), os.pipe()

        def lend_pipes():
            high = [fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (its_input, its_output)]
            os.dup2(high[0], 3)
            os.dup2(high[1], 4)

        self.process = subprocess.Popen(
            [
                program("chromium"),
                "--headless",
                "--remote-debugging-pipe",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--no-proxy-server",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={folder}/profile",
                *(["--no-sandbox"] if IS_ROOT else []),
            ],
            preexec_fn=lend_pipes,
            close_fds=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(its_input)
        os.close(its_output)
        self._unread, self._sent, self.events, self._tab = b"", 0, [], None

    def close(self):
        self.process.terminate()
        self.process.wait()
        os.close(self._commands)
        os.close(self._replies)

    def receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], 120)[0], "Chromium does not answer"
            chunk = os.read(self._replies, 1 << 20)
            assert chunk, "Chromium has ended"
            self._unread += chunk

        text, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, session=None, **params):
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params}
        if session:
            message["sessionId"] = session
        os.write(self._commands, json.dumps(message).encode() + b"\0")

        while (reply := self.receive()).get("id") != self._sent:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def visit(self, address, size=PHONE, dark=False, scripts=True, zone="UTC"):
        """In place of the last page. `address` may be a path."""
        if self._tab:
            self.call("Target.closeTarget", targetId=self._tab)
        self._tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        session = self.call("Target.attachToTarget", targetId=self._tab, flatten=True)["sessionId"]
        page = Page(self, session, address if isinstance(address, str) else address.as_uri())

        for domain in ("Page", "Runtime", "Log", "Network"):
            page.call(f"{domain}.enable")
        page.resize(size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        page.call("Emulation.setEmulatedMedia", features=[scheme])
        page.call("Emulation.setTimezoneOverride", timezoneId=zone)
        page.call("Emulation.setLocaleOverride", locale="en-GB")
        page.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        page.call("Page.addScriptToEvaluateOnNewDocument", source=CLOCK)

        self.events.clear()
        page.call("Page.navigate", url=page.address)
        while not page.events("Page.loadEventFired"):
            self.receive()
        return page

    def open(self, address, size=PHONE, dark=False, **options):
        """The same for a page of ours, which is checked."""
        page = self.visit(address, size, dark, **options)
        background = page.value("getComputedStyle(document.body).backgroundColor")
        assert (int(background[4:].split(",")[0]) < 64) == dark
        page.check()
        return page


class Page:
    def __init__(self, browser, session, address):
        self.browser, self.session, self.address = browser, session, address

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def events(self, method):
        return [
            event["params"]
            for event in self.browser.events
            if (event.get("method"), event.get("sessionId")) == (method, self.session)
        ]

    def value(self, expression):
        found = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def each(self, selector, expression="e.innerText"):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => {expression})")

    def text(self):
        return self.value("document.body.innerText")

    def first_screen(self):
        return self.value(FIRST_SCREEN)

    def rows(self, selector):
        return self.each(f"{selector} tbody tr", "[...e.cells].map(cell => cell.textContent)")

    def resize(self, size):
        self.width = size[0]
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setScrollbarsHidden", hidden=True)
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def press(self, *keys):
        for key in keys:
            what = {"key": key, "windowsVirtualKeyCode": KEYS[key]}
            text = {"text": "\r"} if key == "Enter" else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", **what, **text)
            self.call("Input.dispatchKeyEvent", type="keyUp", **what)

    def tab_to(self, selector):
        for _ in range(100):
            self.press("Tab")
            if self.value(f"document.activeElement.matches({selector!r})"):
                return
        raise AssertionError(f"the keyboard does not reach {selector}")

    def errors(self):
        logged = [event["entry"] for event in self.events("Log.entryAdded")]
        return [*logged, *self.events("Runtime.exceptionThrown")]

    def check(self):
        """What holds of every page. On a phone, not even a table scrolls sideways."""
        wide = "html, .scroll" if self.width == PHONE[0] else "html"
        assert set(self.each(wide, "e.scrollWidth - e.clientWidth")) == {0}
        assert self.errors() == []

        requests = {event["request"]["url"] for event in self.events("Network.requestWillBeSent")}
        assert requests - {"data:,"} == {self.address}
        assert self.each("script, img, [src], a:not([href^='#'])", "e.tagName") == ["SCRIPT"]

    def check_marks(self):
        """No two labels of an axis overlap."""
        edges = "[...e.children].map(m => m.getBoundingClientRect()).flatMap(b => [b.x, b.right])"
        axes = [axis for axis in self.each(".marks.x", edges) if any(axis)]
        assert axes and all(len(axis) >= 4 and axis == sorted(axis) for axis in axes)

    def photograph(self, path, height=None):
        height = height or self.value("document.documentElement.scrollHeight")
        clip = {"x": 0, "y": 0, "width": self.width, "height": height, "scale": 1}
        shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(shot["data"]))

    def printed(self):
        """The text on A4 paper, as it is laid out."""
        pdf = self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"]
        words = [program("pdftotext"), "-layout", "-", "-"]
        return subprocess.check_output(words, input=base64.b64decode(pdf)).decode()


class Server:
    """A folder on loopback. It can go away, and come back on the same port."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            """Chromium opens connections ahead of need, and these outlast the server."""
            return None if self.server.fileno() < 0 else super().send_head()

        def log_message(self, *_):
            pass

    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def __enter__(self):
        handler = functools.partial(self.Handler, directory=self.folder)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", self.port), handler)
        self.port = self.server.server_port
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{self.port}"

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
