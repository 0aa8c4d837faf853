"""A user of the app without a browser, who can only follow its links and fill in its forms, by their words."""

import http.client
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin, urlsplit
from xml.etree.ElementTree import Element, SubElement

_VOID = {"meta", "link", "input", "img", "source", "br"}


@contextmanager
def serving(scratch, *arguments):
    """`epivane app` and its address. Its temporary files go into `scratch`."""
    command = [sys.executable, "-m", "epivane", "app", "--no-browser", *arguments]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, cwd=scratch) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


class _Tree(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.open = [Element("page")]
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        element = SubElement(self.open[-1], tag, {name: value or "" for name, value in attributes})
        self.open += [element] * (tag not in _VOID)

    def handle_endtag(self, tag):
        if self.open[-1].tag == tag:
            self.open.pop()

    def handle_data(self, text):
        if self.open[-1].tag not in ("script", "style"):
            SubElement(self.open[-1], "text").text = text


def words(element):
    return " ".join("".join(element.itertext()).split())


class Visitor:
    def __init__(self, address):
        self.address = address

    def request(self, target, body=None, headers=None):
        """One request, with no more done."""
        self.address = urljoin(self.address, target)
        parts = urlsplit(self.address)
        with closing(http.client.HTTPConnection(parts.netloc)) as connection:
            connection.request("GET" if body is None else "POST", f"{parts.path}?{parts.query}", body, headers or {})
            response = connection.getresponse()
            self.status, self.headers, self.content = response.status, response.headers, response.read()
        is_page = "html" in self.headers["Content-Type"] and "Content-Disposition" not in self.headers
        self.page = _Tree(self.content.decode() if is_page else "").open[0]
        return self

    def go(self, target, body=None, headers=None):
        """Follows redirects, and waits for the work."""
        self.request(target, body, headers)
        while self.status in (202, 303):
            self.request(self.headers.get("Location", ""))
        return self

    def drop(self, *files):
        """Each file is a path, or a name and its bytes."""
        named = [one if isinstance(one, tuple) else (one.name, one.read_bytes()) for one in files]
        head = '--cut-here\r\nContent-Disposition: form-data; name="files"; filename="{}"\r\n\r\n'
        body = b"".join(head.format(name).encode() + content + b"\r\n" for name, content in named)
        return self.go("/", body + b"--cut-here--\r\n", {"Content-Type": "multipart/form-data; boundary=cut-here"})

    def follow(self, text):
        """Another visitor, who has followed the link."""
        links = [link.get("href") for link in self.page.iter("a") if words(link) == text and link.get("href")]
        assert links, f"No link {text!r} in: {self.text}"
        return Visitor(self.address).go(links[0])

    def submit(self, button, answers=None):
        """`answers` has the words to choose or type, by the start of their question or label."""
        form = next((one for one in self.page.iter("form") if button in map(words, one.iter("button"))), None)
        assert form is not None, f"No button {button!r} in: {self.text}"
        for label, answer in (answers or {}).items():
            _fill(form, label, answer if isinstance(answer, list) else [answer])
        pairs = [
            (one.get("name"), one.get("value", ""))
            for one in form.iter("input")
            if one.get("type") not in ("radio", "checkbox") or "checked" in one.attrib
        ]
        for select in form.iter("select"):
            pairs += [(select.get("name"), one.get("value")) for one in select if "selected" in one.attrib]
        if form.get("method") == "post":
            return self.go(form.get("action"), urlencode(pairs), {"Content-Type": "application/x-www-form-urlencoded"})
        return self.go(f"{form.get('action')}?{urlencode(pairs)}")

    @property
    def heading(self):
        return words(self.page.find(".//h1"))

    @property
    def text(self):
        return words(self.page)

    @property
    def command(self):
        return "".join(self.page.find(".//pre").itertext())

    def rows(self, section):
        """A table's cells, by the first of their row."""
        rows = self.page.findall(f".//*[@id='{section}']//tbody/tr")
        return {first: rest for first, *rest in ([words(cell) for cell in row if cell.tag != "text"] for row in rows)}


def _fill(form, label, answers):
    captioned = (one for one in form.iter() if one.tag == "fieldset" or "field" in one.get("class", "").split())
    field = next((one for one in captioned if words(one).startswith(label)), None)
    assert field is not None, f"No field {label!r} in: {words(form)}"
    choices = [(words(one), one, "selected") for one in field.iter("option")]
    for one in field.iter("label"):
        if (box := one.find("input")) is not None and box.get("type") in ("radio", "checkbox"):
            choices.append((words(one if one.find(".//b") is None else one.find(".//b")), box, "checked"))
    if not choices:
        for typed, answer in zip(field.iter("input"), answers, strict=False):
            typed.set("value", str(answer))
        return
    assert set(answers) <= {text for text, *_ in choices}, f"No choice {answers} in: {words(field)}"
    for text, element, mark in choices:
        element.attrib.pop(mark, None)
        element.attrib |= {mark: ""} if text in answers else {}
