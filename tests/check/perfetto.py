"""For perfetto.sh: opens FOLDER/run.json in the Perfetto that FOLDER holds, and prints what it finds.

perfetto.py FOLDER [PICTURE]
"""
import base64
import functools
import http.server
import json
import os
import subprocess
import sys
import tempfile
import threading
import time


class Files(http.server.SimpleHTTPRequestHandler):
    """This copy of Perfetto asks its server for the trace, and for two descriptions of it."""

    def do_GET(self):
        if self.path.endswith(("/vizviewer_info", "/file_info")):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")
            return
        self.path = "/run.json" if self.path.endswith("/localtrace") else self.path
        super().do_GET()

    def log_message(self, *arguments):
        pass


class Browser:
    """Chromium, by its debugging protocol over descriptors 3 and 4."""

    def __init__(self, profile):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()
        self.unread, self.count, self.session = b"", 0, {}
        flags = ("headless no-sandbox disable-gpu disable-quic no-first-run disable-sync "
                 "disable-background-networking disable-component-update remote-debugging-pipe "
                 f"window-size=1300,620 user-data-dir={profile}")
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "chromium"]
            + ["--" + flag for flag in flags.split()], stdin=commands, stdout=answers)

    def call(self, method, **parameters):
        self.count += 1
        command = {"id": self.count, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                self.unread += os.read(self.answers, 1 << 20)
            message, self.unread = self.unread.split(b"\0", 1)
            if json.loads(message).get("id") == self.count:
                return json.loads(message).get("result", {})

    def open(self, url):
        page = self.call("Target.createTarget", url=url)["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=page, flatten=True)

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, awaitPromise=True)
        return None if "exceptionDetails" in answer else answer.get("result", {}).get("value")

    def query(self, sql):
        return self.evaluate(f"[...globals.engines.values()][0].query({json.dumps(sql)})"
                             ".then(rows => String(rows.iter({}).get('value')))")


def main():
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Files, directory=sys.argv[1]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        browser.open(f"http://127.0.0.1:{server.server_port}/")
        while not browser.evaluate("globals.state.engine.ready && document.body.innerText.includes('world rank 0')"):
            time.sleep(0.2)
        questions = {
            "slices": "count(*) value from slice where category in ('call', 'wait')",
            "errors": "count(*) value from stats where severity in ('error', 'data_loss') and stats.value",
            "processes": "group_concat(name, ';') value from (select name from process where pid order by pid)",
            "threads": "group_concat(name, ';') value from thread where tid",
        }
        for name, question in questions.items():
            print(name, browser.query("select " + question))
        if len(sys.argv) > 2:
            browser.evaluate("document.querySelector('.cookie-consent button')?.click();"
                             "globals.dispatch(Actions.setSidebar({visible: false}));"
                             "for (const groupKey in globals.state.trackGroups)"
                             "    globals.dispatch(Actions.toggleTrackGroupCollapsed({groupKey}));"
                             "const end = globals.traceContext.end, start = globals.traceContext.start;"
                             "globals.timeline.updateVisibleTime({start: end - (end - start) / 20n, end})")
            time.sleep(2)
            with open(sys.argv[2], "wb") as picture:
                picture.write(base64.b64decode(browser.call("Page.captureScreenshot")["data"]))
        browser.session = {}
        browser.call("Browser.close")
        browser.process.wait()


main()
