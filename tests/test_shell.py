import subprocess

import pytest

from epivane.options.shell import spell_command

AWKWARD = ["a b", "it's", "$HOME", "`id`", '"a"', "a&b", "%PATH%", "*", "back\\", "北京"]


def test_a_posix_shell_gives_back_every_word():
    [line] = spell_command("report", ["-a.csv", "~b.csv"], {"by": AWKWARD, "as_is": True}).values()
    done = subprocess.run(["sh", "-c", f'epivane() {{ printf "%s\\n" "$@"; }}; {line}'], capture_output=True, text=True)
    by = [word for one in AWKWARD for word in ("--by", one)]
    assert done.stdout.splitlines() == ["report", "./-a.csv", "./~b.csv", *by, "--as-is"]


@pytest.mark.parametrize(
    ("title", "powershell", "cmd"),
    [
        ("Flu", "Flu", None),
        ("Bob's flu, (A&B)", '"Bob\'s flu, (A&B)"', None),
        ("1kb", '"1kb"', None),
        ("Bob's $5", "'Bob''s $5'", '"Bob\'s $5"'),
        ("%PATH% & more", '"%PATH% & more"', '^"^%PATH^% ^& more^"'),
    ],
)
def test_windows_gets_one_line_where_its_shells_agree(monkeypatch, title, powershell, cmd):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        lines = spell_command("report", ["my cases.xlsx"], {"title": title})
    assert list(lines.values()) == [f'epivane report "my cases.xlsx" --title {one}' for one in (powershell, cmd) if one]


def test_powershell_is_told_to_leave_a_quote_alone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        lines = spell_command("report", ["a.csv"], {"title": 'The "flu"'})
    assert lines["PowerShell"] == 'epivane --% report a.csv --title "The \\"flu\\""'
