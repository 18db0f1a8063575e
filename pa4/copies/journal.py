"""Changes many files of a course, so that an interruption can neither hide nor lose anything."""

import base64
import json
import zipfile
from itertools import count
from pathlib import Path

from pa4.copies.contents import Changes, read_course, write_changes
from pa4.copies.origin import RECORD
from pa4.errors import UserError
from pa4.files import replacing, write_whole
from pa4.spec.layout import JOURNAL, STATE_FOLDER


def begin(root: Path, changes: Changes) -> None:
    """Write down what is to be done. Until it is done, other commands refuse the course."""
    encoded = {
        name: None if content is None else base64.b64encode(content).decode()
        for name, content in changes.items()
    }
    write_whole(root / JOURNAL, json.dumps(encoded).encode())


def finish(root: Path) -> Path:
    """Back the course up, carry out the journal, and give the backup's path."""
    try:
        saved = json.loads((root / JOURNAL).read_bytes()).items()
        changes = {name: None if text is None else base64.b64decode(text) for name, text in saved}
    except (ValueError, AttributeError, TypeError):
        backups = root / STATE_FOLDER
        raise UserError(f"{root / JOURNAL} is damaged. {backups} has the backups.") from None
    backup = _back_up(root)
    write_changes(root, changes)
    (root / JOURNAL).unlink()
    return backup


def _back_up(root: Path) -> Path:
    paths = (root / STATE_FOLDER / f"backup-{number}.zip" for number in count(1))
    path = next(path for path in paths if not path.exists())
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in read_course(root).items():
            archive.writestr(name, content)
        if (root / RECORD).exists():
            archive.writestr(RECORD, (root / RECORD).read_bytes())
    return path
