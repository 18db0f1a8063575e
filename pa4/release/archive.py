"""Makes a zip whose bytes depend on its files alone."""

import io
import zipfile
from collections.abc import Collection, Mapping


def zipped(files: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)  # Dated 1980, not now.
            entry.create_system = 3  # Unix, so that the mode is read.
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return content.getvalue()
