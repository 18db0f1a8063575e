"""Reads a JSON file, plain or gzipped, and says what is wrong with one that will not do."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from .errors import RunError

MOST_MEGABYTES = 200


def read_json(path: Path) -> Any:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MOST_MEGABYTES * 2**20 + 1)
        if len(content) > MOST_MEGABYTES * 2**20:
            raise RunError(f"{path} is over the limit of {MOST_MEGABYTES} MB.")
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise RunError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}.") from None
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise RunError(f"{path} cannot be read: {error}") from None
