"""Holds the lists in the docs against the program and its sources, in both directions.

Usage: docs_test.py COUPLET
"""

import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterable, Iterator
from pathlib import Path

from pages import PAGES, ROOT, anchors, code_spans, links, section, table_rows

COUPLET = sys.argv.pop(1)
STRING = r'"(?:[^"\\\n]|\\.)*"'
NAME = r"[^\W\d]\w*"


def run(*arguments: str) -> str:
    done = subprocess.run([COUPLET, *arguments], capture_output=True, text=True, timeout=300, check=False)
    return done.stdout + done.stderr


def sources(*folders: str) -> str:
    paths = [path for folder in folders for path in sorted((ROOT / folder).rglob("*")) if path.suffix in (".cpp", ".h")]
    return "\n".join(re.sub(r"(?m)^\s*//.*", "", path.read_text()) for path in paths)


def names_in(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in re.findall(NAME, text)}


class ListTest(unittest.TestCase):
    def assert_none(self, faults: Iterable[str], complaint: str) -> None:
        self.assertFalse(sorted(faults), complaint)


class MessageCodes(ListTest):
    LISTED = {code for row in table_rows(PAGES["errors.md"]) for code in code_spans(row[0])}
    SOURCES = sources("compiler", "tools")

    def arguments_of_reports(self) -> Iterator[str]:
        """The words in quotes that are whole arguments of a function that makes a message."""
        for call in re.finditer(r"\b(?:error|warning|note|fail|refuse|report|warn)\(", self.SOURCES):
            depth = 1
            for token in re.compile(STRING + r"|'.'|[()]").finditer(self.SOURCES, call.end()):
                depth += {"(": 1, ")": -1}.get(token[0], 0)
                if depth == 0:
                    break
                before = self.SOURCES[call.start():token.start()].rstrip()
                if depth == 1 and before[-1] in "(," and re.fullmatch(r'"[a-z0-9-]+"', token[0]):
                    yield token[0][1:-1]

    def test_every_code_is_listed(self) -> None:
        # A code with a hyphen may also reach its message through a table or a variable.
        hyphenated = set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', sources("compiler", "tools/api", "tools/couplet")))
        kinds_of_event = set(code_spans(section(PAGES["command-line.md"], "Events")))
        used = set(self.arguments_of_reports()) | (hyphenated - kinds_of_event)
        self.assert_none(used - self.LISTED, "errors.md lacks these codes")

    def test_every_listed_code_exists(self) -> None:
        unused = [code for code in self.LISTED if f'"{code}"' not in self.SOURCES and f"[{code}]" not in self.SOURCES]
        self.assert_none(unused, "no message has these codes")


class BuiltIns(ListTest):
    """The program is asked about each word in the compiler's strings, so it does not matter where its tables stand."""

    LISTED = names_in(span.split("(")[0] for row in table_rows(section(PAGES["language.md"], "Built-in functions"))
                      for span in code_spans(row[1]) if not span.endswith("."))

    def known(self, statement: str) -> set[str]:
        """The words for which the compiler has a meaning, where `statement` has `{}`."""
        words = sorted(names_in(re.findall(STRING, sources("compiler"))) | self.LISTED)
        with tempfile.TemporaryDirectory() as folder:
            for number, word in enumerate(words):
                text = f"component Probe{number}\n  variable v_::Real\nrelations\n  {statement.format(word)}\nend\n"
                Path(folder, f"{number}.dyad").write_text(text)
            # A file with a keyword in it would keep `check` from going beyond the syntax.
            for path in set(re.findall(r"(?m)^(\S+\.dyad):.*\[syntax\]$", run("check", folder, "--syntax-only"))):
                Path(path).unlink()
            parsed = {int(path.stem) for path in Path(folder).iterdir()}
            refusal = r"(?m)^\S*?(\d+)\.dyad:.*\[(?:unknown-(?:function|relation|name)|wrong-kind)\]$"
            refused = {int(number) for number in re.findall(refusal, run("check", folder))}
        return {words[number] for number in parsed - refused}

    def test_the_table_has_exactly_the_functions(self) -> None:
        known = self.known("v_ = {}(time)") - {"not"}  # which is an operator
        self.assert_none(known - self.LISTED, "language.md lacks these built-in functions")
        self.assert_none(self.LISTED - known, "these are no built-in functions")

    def test_the_tables_have_every_relation(self) -> None:
        listed = {name for row in table_rows(PAGES["language.md"]) for name in re.findall(rf"({NAME})\(", row[0])}
        known = self.known("{}(v_)")
        self.assertIn("contact", known)
        self.assert_none(known - listed, "language.md lacks these relations")


class CommandLine(ListTest):
    FLAG = r"(?<![\w-])(--?[A-Za-z][\w-]*)"
    COMMANDS = re.findall(r"(?m)^  ([a-z]+) ", run("--help"))

    def flags_of(self, command: str) -> list[set[str]]:
        """Each flag's spellings."""
        return [set(names.split(",")) for names in re.findall(r"(?m)^  (-[\w,-]+)", run(command, "--help"))]

    def pages_of_commands(self) -> dict[str, str]:
        rows = table_rows(PAGES["command-line.md"].split("\n## ")[0])
        return {command: links(row[0])[0].split("#")[0] or "command-line.md"
                for row in rows for command in code_spans(row[0])}

    def test_the_table_has_exactly_the_commands(self) -> None:
        self.assertEqual(sorted(self.pages_of_commands()), self.COMMANDS)

    def test_every_flag_is_on_the_page_of_its_command(self) -> None:
        shared = section(PAGES["command-line.md"], "Choosing a model") + " --help"
        for command, page in self.pages_of_commands().items():
            named = set(re.findall(self.FLAG, PAGES[page] + shared))
            lacking = ["/".join(spellings) for spellings in self.flags_of(command) if not spellings & named]
            with self.subTest(command):
                self.assert_none(lacking, f"{page} lacks these flags")

    def test_every_flag_in_the_docs_exists(self) -> None:
        flags = {command: set().union(*self.flags_of(command)) for command in self.COMMANDS}
        anywhere = set().union(*flags.values(), ["--version"])
        for page, text in PAGES.items():
            with self.subTest(page):
                alone = re.findall(r"`(--[a-z][\w-]*)", text)
                self.assert_none(set(alone) - anywhere, "no command has these flags")
                for command, rest in re.findall(r"couplet ([a-z]+) ([^`\n#&]*)", text.replace("\\\n", "")):
                    self.assertIn(command, flags)
                    self.assert_none(set(re.findall(" " + self.FLAG, " " + rest)) - flags[command], f"for {command}")


class Libraries(ListTest):
    FILES = {path.relative_to(ROOT / "stdlib"): path.read_text() for path in (ROOT / "stdlib").rglob("*.dyad")}

    def test_the_table_has_exactly_the_namespaces(self) -> None:
        # The page says once that libraries have these two.
        bundled = {".".join([path.parts[0], *path.parts[2:-1]]) for path in self.FILES
                   if not {"Interfaces", "Tests"} & set(path.parts)}
        listed = set()
        library = ""
        for row in table_rows(section(PAGES["library.md"], "Contents")):
            library = (code_spans(row[0]) or [library])[0]
            listed |= {library} | {f"{library}.{namespace}" for namespace in code_spans(row[1])}
        self.assert_none(bundled - listed, "library.md lacks these namespaces")
        self.assert_none((name for name in listed - bundled if "." in name or not (ROOT / "stdlib" / name).is_dir()),
                         "these are not bundled")

    def test_every_component_in_the_docs_exists(self) -> None:
        definition = r"\b(?:component|connector|analysis|type|struct|enum|function) +(\w+)"
        defined = {name for text in self.FILES.values() for name in re.findall(definition, text)}
        defined |= {part for path in self.FILES for part in path.parts}
        members = names_in(re.findall(r"(?m)^ +(?:\w+ )*(\w+)(?:::| =)", "\n".join(self.FILES.values())))
        variants = names_in(re.findall(r"(?ms)^enum .*?(?=^\S|\Z)", "\n".join(self.FILES.values())))
        for text in (PAGES["library.md"], PAGES["multibody.md"], section(PAGES["events.md"], "Components")):
            named = set(re.findall(r"(?<![\w.])(?:\w+\.)*([A-Z][a-z]\w+)", " ".join(code_spans(text))))
            self.assert_none(named - defined - members - variants, "the libraries do not define these")

    def test_a_parameter_is_read_or_says_that_it_has_no_effect(self) -> None:
        # The parameters of analyses are read by the program.
        texts = [text for text in self.FILES.values() if not re.search(r"(?m)^(partial )?analysis ", text)]
        code = re.sub(r'(?s)""".*?"""|' + STRING, "", "\n".join(texts))
        uses = names_in([re.sub(r"\bparameter \w+", "", code)])
        described = re.findall(rf"({STRING})\n +(?:\w+ )*parameter (\w+)", "\n".join(texts))
        unread = {name for doc, name in described if name not in uses and "No effect" not in doc}
        self.assert_none(unread, "nothing reads these parameters")


class Links(ListTest):
    def test_every_link_leads_somewhere(self) -> None:
        broken = []
        for page, text in PAGES.items():
            for link in (link for link in links(text) if "://" not in link):
                name, _, anchor = link.partition("#")
                target = ((ROOT / "docs" / page).parent / name) if name else ROOT / "docs" / page
                if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
                    broken.append(f"{page}: {link}")
        self.assert_none(broken, "these links are broken")

    def test_the_readme_leads_to_every_page(self) -> None:
        linked = {Path(link).name for link in links(PAGES["../README.md"])}
        self.assert_none(set(PAGES) - linked - {"../README.md"}, "the README lacks these pages")


if __name__ == "__main__":
    unittest.main()
