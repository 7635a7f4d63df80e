"""Reads the `.env` file."""

import io
import re
from pathlib import Path

from dotenv.parser import parse_stream


def read(path: Path) -> dict[str, str]:
    """The variables in the file, if there is one. A line that is not understood stops the process."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError:
        raise SystemExit(f"{path.absolute()} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SystemExit(f"{path.absolute()} cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise SystemExit(f"{path.absolute()} is not UTF-8 text. Save it as UTF-8.")
    variables = {}
    # The parser itself, since `dotenv_values` passes over a bad line with a warning.
    for name, value, (written, line), failed in parse_stream(io.StringIO(text)):
        if name is None and not failed:
            continue
        # A value that runs over several lines has an unclosed quote, and has swallowed the settings below it.
        if name is None or value is None or "\n" in written.strip() or not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            line += written.removesuffix(written.lstrip()).count("\n")
            # The line is not shown, since it may hold a password.
            raise SystemExit(
                f"{path.absolute()}, line {line}, cannot be read. Write NAME=value on one line, "
                "with any quotes round the whole value, or start the line with #."
            )
        variables[name] = value
    return variables
