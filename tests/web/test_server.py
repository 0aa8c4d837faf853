"""The guards, and what the app leaves behind."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from made import months, regions, seasonal
from visitor import Visitor, serving

import epivane
from epivane.reading.limits import MAX_BYTES
from epivane.web.pages import make_site
from epivane.web.uploads import Upload, Uploads
from epivane.web.workers import Workers

FILE = ("cases.csv", months(seasonal(72)).write_csv().encode())
MANY = regions({str(seed): months(seasonal(120, seed=seed)) for seed in range(1000)})
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def start_long_work(address, scratch):
    """A visitor at its page of progress, once the file is on disk."""
    visitor = Visitor(address).drop(("many.csv", MANY.write_csv().encode())).submit("Continue")
    assert visitor.request("compare?by=region&models=sarima").status == 202
    wait_until(lambda: list(scratch.glob("*/many.csv")))
    return visitor


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("It never came true.")


def list_workers(server):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            found += [int(process.name)] * (f"\nPPid:\t{server.pid}\n" in (process / "status").read_text())
    return found


def test_it_listens_on_loopback_only(address):
    port = f"{urlsplit(address).port:04X}"
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for path in Path("/proc/net").glob(name)
        for line in path.read_text().splitlines()
    ]
    assert {row[1] for row in rows if row[1].endswith(f":{port}") and row[3] == "0A"} == {f"0100007F:{port}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example:{port}"},
        {"Host": "127.0.0.1.other.example:{port}", "Origin": "http://127.0.0.1.other.example:{port}"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_other_sites_are_refused(visitor, headers):
    own = visitor.drop(FILE).address
    headers = {name: value.format(port=urlsplit(own).port) for name, value in headers.items()}
    assert visitor.request(own, None, headers).status == 403
    assert visitor.request("/", "example=rotaBB", FORM | headers).status == 403


def test_localhost_is_its_own_name_too(visitor):
    host = f"localhost:{urlsplit(visitor.address).port}"
    assert visitor.request("/", "example=rotaBB", FORM | {"Host": host, "Origin": f"http://{host}"}).status == 303


def test_no_page_or_download_may_be_cached_or_framed(visitor):
    briefing = visitor.drop(FILE).follow("Make the briefing")
    for response in (visitor, briefing, briefing.follow("Workbook")):
        assert response.headers["Cache-Control"] == "no-store"
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_an_upload_past_the_limit_is_refused_before_it_is_read(visitor):
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(2 * MAX_BYTES)}
    assert visitor.request("/", b"", headers).status == 413
    assert "The limit is 1 GB" in visitor.text


def test_the_readers_own_limits_hold(visitor):
    assert "over 200,000 columns" in visitor.drop(("wide.csv", b"a," * 200_001 + b"\n1,2\n")).text


def test_no_name_or_answer_reaches_a_path(visitor, tmp_path):
    (private := tmp_path / "private.csv").write_text("month,cases\n2020-01,987654\n2020-02,0\n")
    for name in (str(private), f"../{tmp_path.name}/private.csv", "example:rotaBB", "-", "~", "..", "NUL", "é" * 300):
        assert visitor.drop((name, FILE[1])).rows("series")["All"][2] == "72"
    assert "987,654" not in visitor.go("/", urlencode({"cells": private, "example": private}), FORM).text
    paths = dict.fromkeys(("data", "previous", "map", "model"), private)
    paths |= {"output": tmp_path / "written.html", "plot": tmp_path / "written.png"}
    assert visitor.drop(FILE).go(f"briefing?{urlencode(paths)}").command == "epivane report cases.csv"
    assert visitor.go("/static/..%2fserver.py").status == 404
    assert list(tmp_path.iterdir()) == [private]
    assert private.read_text().endswith("987654\n2020-02,0\n")


def test_the_uploads_used_least_lately_are_forgotten():
    uploads, made = Uploads(), [Upload.of([("a.csv", b"")]) for _ in range(101)]
    for upload in made:
        uploads.add(upload)
        uploads.find(made[0].key)
    assert [upload for upload in made if not uploads.find(upload.key)] == [made[1]]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda one: one.name)
def test_nothing_outlives_it_even_in_the_middle_of_work(tmp_path, capfd, ending):
    with serving(tmp_path) as (server, address):
        start_long_work(address, tmp_path)
        workers = list_workers(server)
        server.send_signal(ending)
        if ending == signal.SIGKILL:  # the worker clears up, when it next tries to report
            assert server.wait()
            wait_until(lambda: not list(tmp_path.iterdir()))
        else:
            assert server.wait() == 0
            assert workers
            assert not any(Path(f"/proc/{pid}").exists() for pid in workers)
    assert not list(tmp_path.iterdir())
    assert not capfd.readouterr().err


def test_cancelled_work_stops_and_a_dead_worker_is_only_a_sentence(tmp_path):
    with serving(tmp_path) as (server, address):
        visitor = start_long_work(address, tmp_path)
        [worker] = list_workers(server)
        assert visitor.submit("Cancel").heading == "Settings"
        wait_until(lambda: worker not in list_workers(server) and not list(tmp_path.glob("*/many.csv")))
        visitor = start_long_work(address, tmp_path)
        for worker in list_workers(server):
            os.kill(worker, signal.SIGKILL)
        assert "The work stopped unexpectedly" in visitor.go("").text
        assert visitor.drop(FILE).heading == "Is this your data?"
        wait_until(lambda: not list(tmp_path.iterdir()))


def test_work_that_was_left_behind_does_not_hold_up_new_work(tmp_path):
    with serving(tmp_path) as (_, address):
        visitor = start_long_work(address, tmp_path)
        first = visitor.page.find(".//form").get("data-progress")
        assert visitor.request("compare?by=region&models=sarima&horizon=3").status == 202
        assert Visitor(address).drop(FILE).heading == "Is this your data?"
        assert b"cancelled" in visitor.request(first).content


def test_a_small_files_briefing_is_begun_while_its_chart_is_shown():
    keys = []

    class Recording(Workers):
        def submit(self, upload, work):
            (task := super().submit(upload, work)).done.wait()
            keys.append(task.key)
            return task

    with closing(Recording()) as workers:
        client = make_site(workers, 80).test_client()
        address = client.post("/", data={"cells": FILE[1].decode()}).location
        client.get(address)
        begun = set(keys)
        assert "Expect about" in client.get(f"{address}briefing").text
    assert set(keys) == begun


def test_a_port_that_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(epivane.EpivaneError, match="is in use"):
        epivane.app(port=taken.getsockname()[1])


def test_it_opens_the_browser_at_its_address_and_returns_when_interrupted():
    script = (
        "import _thread, webbrowser, urllib.request, epivane\n"
        "def visit(address):\n"
        "    print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).status)\n"
        "    _thread.interrupt_main()\n"
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "webbrowser.open = visit\n"
        "print(epivane.app())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert (done.stdout.split()[-2:], done.stderr) == (["200", "None"], "")


def test_other_commands_do_not_load_it(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "epivane"]
    for arguments in (["--help"], ["app", "--help"], ["read", "example:rotaBB", "--by", "age"]):
        imported = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stderr
        assert "epivane.options" in imported
        assert "flask" not in imported
