"""It needs no engine, so `make test` runs it."""

import re
from pathlib import Path

from tests.checkout import ROOT

# A command in a block of code ends with its line, or at a comment or the next column. In a sentence, it is quoted.
COMMANDS = re.compile(r"(?m)^ {4}.*?(docker compose .*?)(?: {2,}.*)?$|`(docker compose [^`]+)`")
STANDS_FOR_ANY = re.compile(r" (SERVICE|COMMAND)$")


def test_the_container_suite_runs_every_compose_command_in_the_manual():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
    documented = {"".join(found) for page in pages for found in COMMANDS.findall(page.read_text())}
    suite = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))

    def is_run(command):
        pattern = re.escape(STANDS_FOR_ANY.sub("", command)) + (" " if STANDS_FOR_ANY.search(command) else '"')
        return re.search(pattern, suite)

    assert len(documented) > 10
    assert [command for command in sorted(documented) if not is_run(command)] == []
