#!/usr/bin/env python3
"""Writes a man page: generate.py TEMPLATE PROGRAM VERSION.

The template's @OPTIONS@, @COMMANDS@ and @SETTINGS@ lines are filled in from the program's own
--help and --print-config, so that the reference cannot drift from the code.
"""
import re
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterator

DESCRIPTION_COLUMN = 29
Entries = dict[str, str]


def ask(program: str, *arguments: str) -> str:
    return subprocess.run([program, *arguments], check=True, capture_output=True, text=True).stdout


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("~", r"\(ti").replace("'", r"\(aq")
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def entries(help_text: str, heading: str) -> Entries:
    """The terms under a heading of --help, with their descriptions."""
    found: Entries = {}
    term = ""
    for line in help_text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0].splitlines():
        left, right = line[:DESCRIPTION_COLUMN], line[DESCRIPTION_COLUMN:]
        if left.strip():
            term, right = (left.strip(), right) if left.endswith("  ") else (line.strip(), "")
        found[term] = f"{found.get(term, '')} {right}".strip()
    return found


def tagged(terms: Entries) -> Iterator[str]:
    for term, description in terms.items():
        yield f".TP\n\\fB{roff(term)}\\fR\n{roff(description)}."


def options(program: str) -> Iterator[str]:
    yield from tagged(entries(ask(program, "--help"), "Options"))


def commands(program: str) -> Iterator[str]:
    overview = ask(program, "--help")
    shared = entries(overview, "Options")
    for usage, summary in entries(overview, "Commands").items():
        help_text = ask(program, *(word for word in usage.split() if word.islower()), "--help")
        yield f'.SS "{roff(usage)}"\n{roff(summary)}.'
        for paragraph in help_text.split("\n\n")[2:]:
            text = roff(paragraph.rstrip())
            yield f".PP\n.nf\n{text}\n.fi" if "  " in paragraph else f".PP\n{text}"
        own = entries(help_text, "Options")
        yield from tagged({term: text for term, text in own.items() if term not in shared})


def settings(program: str) -> Iterator[str]:
    for paragraph in ask(program, "--print-config").split("\n\n"):
        if section := re.search(r"^\[\w+\]$", paragraph, flags=re.MULTILINE):
            yield f".SS {section[0]}"
        if setting := re.search(r"^#(\w[\w.]* =.*)$", paragraph, flags=re.MULTILINE):
            comment = " ".join(re.findall(r"^# (.*)$", paragraph, flags=re.MULTILINE))
            yield from tagged({setting[1].strip(): comment.rstrip(".")})


FILLERS: dict[str, Callable[[str], Iterator[str]]] = {
    "@OPTIONS@": options,
    "@COMMANDS@": commands,
    "@SETTINGS@": settings,
}


def main(template: str, program: str, version: str) -> None:
    for line in Path(template).read_text().replace("@VERSION@", version).splitlines():
        print("\n".join(FILLERS[line](program)) if line in FILLERS else line)


if __name__ == "__main__":
    main(*sys.argv[1:])
