"""The app's addresses. Each shows an upload as the answers in its query have it."""

import base64
import io
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2
from flask import Blueprint, Flask, abort, current_app, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from epivane import EpivaneError, Preview
from epivane.options import COMMANDS
from epivane.options.shell import spell_command
from epivane.reading.limits import MAX_BYTES
from epivane.web import questions, work
from epivane.web.answers import READING, as_options, parse_answers
from epivane.web.guards import LIMITS, add_guards
from epivane.web.uploads import EXAMPLES, PASTED, Upload, Uploads
from epivane.web.words import MODELS
from epivane.web.workers import Stopped, Workers

_PATIENCE = 1.0  # seconds that a request waits for its work, before it shows the progress instead
_MAX_FILES, _FORM_BYTES = 5_000, 2_000_000  # the latter is room for the files' names
_QUICK = 6  # series, whose briefing is begun before it is asked for
_COMPARED = ["auto", "sarima", "ets"]
_PICTURES = ("png", "svg", "pdf", "tiff")
_TOO_LARGE = f"That is too much. The limit is {MAX_BYTES / 1e9:g} GB, in up to {_MAX_FILES:,} files. Split the data."
_FAILURES = {
    404: "There is no such page.",
    410: "This file is no longer here, as epivane keeps nothing once it is stopped. Give it again.",
    413: _TOO_LARGE,
    500: "epivane met a fault of its own. The window that started it shows the details.",
}

opening, steps = Blueprint("opening", __name__), Blueprint("steps", __name__, url_prefix="/data/<key>")


def make_site(workers: Workers, port: int) -> Flask:
    for suffix, kind in {".js": "text/javascript", ".css": "text/css"}.items():
        mimetypes.add_type(kind, suffix)  # Windows' registry may say otherwise, and a browser would then refuse them
    site = Flask(__package__)
    limit = MAX_BYTES + _FORM_BYTES
    site.config.update(MAX_CONTENT_LENGTH=limit, MAX_FORM_MEMORY_SIZE=limit, MAX_FORM_PARTS=_MAX_FILES)
    site.extensions.update(workers=workers, uploads=Uploads())
    site.jinja_options = {"undefined": jinja2.StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    site.jinja_env.globals.update(link=link, questions=questions, READING=READING, MODELS=MODELS, PASTED=PASTED)
    site.jinja_env.globals.update(MAX_LISTED=work.MAX_LISTED, usual=_COMPARED)
    site.jinja_env.filters.update(figure=_figure, base64=lambda data: base64.b64encode(data).decode())
    add_guards(site, port)
    site.register_blueprint(opening)
    site.register_blueprint(steps)
    return site


def link(page: str, **changes: Any) -> str:
    """The address of a page of this upload, with the same answers but for the `changes`."""
    return url_for(f"steps.{page}", key=g.upload.key, **g.answers | changes)


def _figure(number: float | None, digits: int = 10) -> str:
    return "–" if number is None else f"{float(f'{number:.{digits}g}'):,.15g}"


@opening.get("/")
def start(failure: str = "") -> str:
    return render_template("start.html", examples=EXAMPLES, failure=failure, limit=MAX_BYTES, too_large=_TOO_LARGE)


@opening.post("/")
def receive() -> ResponseReturnValue:
    given = [(one.filename, one.read()) for one in request.files.getlist("files") if one.filename]
    example, cells = request.form.get("example", ""), request.form.get("cells", "")
    if example in EXAMPLES:
        upload, answers = Upload([f"example:{example}"]), EXAMPLES[example].answers
    elif given or cells.strip():
        upload, answers = Upload.of(given or [(PASTED, cells.encode())]), {}
    else:
        return start("Choose a file, or paste some cells first."), 400
    current_app.extensions["uploads"].add(upload)
    return redirect(url_for("steps.check", key=upload.key, **dict[str, Any](answers)), 303)


@opening.get("/report.css")
def style() -> Response:
    return Response((files("epivane.reporting") / "templates/report.css").read_bytes(), mimetype="text/css")


@opening.app_errorhandler(HTTPException)
def fail(error: HTTPException) -> ResponseReturnValue:
    g.pop("upload", None)
    return start(_FAILURES.get(error.code or 0, "That request was not understood.")), error.code or 500


@steps.before_request
def find_upload() -> None:
    g.upload = current_app.extensions["uploads"].find((request.view_args or {}).pop("key")) or abort(410)
    g.answers = parse_answers(request.args)


@steps.errorhandler(EpivaneError)
def ask(error: EpivaneError) -> ResponseReturnValue:
    g.setdefault("reading", work.Account(Preview(), error))
    first, others = questions.ask(error, g.reading, g.answers)
    page = "check" if g.reading.error else "settings"
    return render_template("question.html", error=error, first=first, others=others, step=page)


@steps.get("/")
def check() -> str:
    _read(g.answers.get("series", []))
    if len(g.reading.series) <= _QUICK:  # it is then ready by the time that the user has looked at the chart
        with suppress(EpivaneError):
            current_app.extensions["workers"].submit(g.upload, _plan_download("report", "html"))
    return render_template("check.html")


@steps.get("/settings")
def settings() -> str:
    _read()
    return render_template("settings.html")


@steps.get("/briefing")
def briefing() -> Response:
    """The report itself, below a bar of the app's."""
    _read()
    page = _finish("Making the briefing", _plan_download("report", "html"))
    css = (files(__package__) / "static/bar.css").read_text("utf-8")
    commands = spell_command("report", g.upload.sources, _gather_options("report", drawn=False))
    bar = render_template("bar.html", css=css, commands=commands, broad=b'class="broad"' in page)
    whole = page.replace(b"<body>", b"<body>" + bar.encode(), 1)
    return Response(whole, mimetype="text/html", headers={"Content-Security-Policy": LIMITS})


@steps.get("/figures")
def figures() -> str:
    return _analyse("figures.html", "Drawing the forecast", "report")


@steps.get("/compare")
def compare() -> str:
    if "models" not in g.answers:
        _read()
        return render_template("compare.html", analysis=None)
    return _analyse("compare.html", "Comparing the models", "backtest")


@steps.get("/impact")
def impact() -> str:
    if "start" not in g.answers:
        _read()
        return render_template("impact.html", analysis=None)
    return _analyse("impact.html", "Measuring the impact", "impact")


@steps.get("/<any(report, backtest, impact):command>.<any(html, xlsx, png, svg, pdf, tiff):suffix>")
def download(command: str, suffix: str) -> Response:
    _read()
    return _attach(_finish("Preparing the download", _plan_download(command, suffix)), _name_file(command, suffix))


@steps.get(f"/{PASTED}")
def pasted() -> Response:
    return _attach(g.upload.files.get(PASTED) or abort(404), PASTED)


@steps.get("/progress/<task>")
def progress(task: str) -> dict[str, Any]:
    """It answers as soon as the work is done, and otherwise after a moment."""
    if (found := current_app.extensions["workers"].find(task)) is None:
        return {"state": "cancelled"}
    state = "done" if found.done.wait(_PATIENCE / 3) else "working"
    return {"state": state, "text": found.progress[0], "share": found.progress[1]}


@steps.post("/cancel/<task>")
def cancel(task: str) -> Response:
    current_app.extensions["workers"].cancel(task)
    return redirect(link("settings") if request.form.get("read") else url_for("opening.start"), 303)


def _read(drawn: list[str] | None = None) -> None:
    """Every page begins with this, so that the file's own questions come first."""
    options = as_options(g.answers, READING)
    g.reading = _finish("Reading the file", partial(work.read, g.upload.sources, options, drawn or []))
    if g.reading.error:
        raise g.reading.error.with_traceback(None)


def _gather_options(command: str, drawn: bool) -> dict[str, Any]:
    """`series` is only for what is `drawn`."""
    options = as_options(g.answers, COMMANDS[command].parameters.keys() - {"series"})
    options |= {"model": g.answers.get("models", _COMPARED)} if command == "backtest" else {}
    return options | as_options(g.answers, ["series"] * drawn)


def _analyse(template: str, heading: str, command: str) -> str:
    _read()
    options = _gather_options(command, drawn=True)
    analysis = _finish(heading, partial(work.analyse, g.upload.key, command, g.upload.sources, options))
    commands = spell_command(command, g.upload.sources, _gather_options(command, drawn=False))
    return render_template(template, analysis=analysis, command=command, commands=commands, pictures=_PICTURES)


def _plan_download(command: str, suffix: str) -> Callable[[], bytes]:
    drawn = suffix in _PICTURES
    options = _gather_options(command, drawn) | {"plot" if drawn else "output": _name_file(command, suffix)}
    return partial(work.write, g.upload.key, command, g.upload.sources, options)


def _name_file(command: str, suffix: str) -> str:
    return f"{g.upload.stem}-{command}.{suffix}".lstrip("-")


def _attach(content: bytes, name: str) -> Response:
    response = send_file(io.BytesIO(content), as_attachment=True, download_name=name)
    del response.headers["Cache-Control"]  # the guards' is stricter
    return response


def _finish(heading: str, function: Callable[[], Any]) -> Any:
    """What the function gives. If that takes long, the request ends here with a page that shows the progress."""
    task = current_app.extensions["workers"].submit(g.upload, function)
    if not task.done.wait(_PATIENCE):
        abort(Response(render_template("working.html", heading=heading, task=task), 202, mimetype="text/html"))
    if isinstance(task.outcome, Stopped):
        current_app.extensions["workers"].forget(task.key)
        abort(Response(render_template("stopped.html", cause=task.outcome), 503, mimetype="text/html"))
    if isinstance(task.outcome, EpivaneError):
        raise task.outcome.with_traceback(None)
    return task.outcome
