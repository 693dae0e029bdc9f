"""Reads the Markdown of the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.name: path.read_text() for path in sorted((ROOT / "docs").glob("*.md"))}
PAGES["../README.md"] = (ROOT / "README.md").read_text()


def prose(text: str) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", text)


def section(text: str, heading: str) -> str:
    """From the heading to the next one of any level."""
    return re.split(r"(?m)^#+ ", re.split(rf"(?m)^#+ {heading}$", prose(text))[1])[0]


def table_rows(text: str) -> list[list[str]]:
    """The cells of each row, without the headers."""
    bodies = re.findall(r"(?m)^\| ---.*\n((?:\|.*\n?)+)", text)
    return [re.split(r"(?<!\\)\|", line)[1:-1] for body in bodies for line in body.splitlines()]


def code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", prose(text))


def links(text: str) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(text)))


def anchors(text: str) -> set[str]:
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(text))}
