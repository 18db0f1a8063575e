"""Fetches files that have known checksums, and checks local copies of them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pooch
from tqdm import tqdm

from pa4.errors import UserError

CONNECTIONS = 4
RETRIES = 2
TIMEOUT_SECONDS = 30


def default_cache() -> Path:
    return Path(pooch.os_cache("pa4"))


def read_checksums(path: Path) -> dict[str, str]:
    """Each file's SHA-256 by its name, from a list in the format of `sha256sum`."""
    rows = (line.split() for line in path.read_text(encoding="utf-8").splitlines())
    return {name: checksum for checksum, name in rows}


def check_copy(folder: Path, checksums: Mapping[str, str], release: str) -> None:
    for name, checksum in checksums.items():
        path = folder / name
        if not path.is_file():
            raise UserError(f"{folder} is not a copy of {release}: it has no {name}.")
        if pooch.file_hash(str(path)) != checksum:
            raise UserError(
                f"{path} differs from that of {release}. "
                "It is from another version, or its text or line ends were changed."
            )


def download(base_url: str, checksums: Mapping[str, str], folder: Path) -> None:
    """Fetch into `folder` the files that are missing or damaged there."""
    pooch.get_logger().setLevel("WARNING")  # It would print a line for each file.
    fetcher = pooch.create(
        path=folder,
        base_url=base_url.rstrip("/") + "/",
        registry=dict(checksums),
        retry_if_failed=RETRIES,
    )
    for name in checksums:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)  # Or pooch's threads race to.

    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        fetches = [pool.submit(_fetch, fetcher, name) for name in checksums]
        with tqdm(total=len(fetches), desc="Downloading", unit="file") as progress:
            for fetch in as_completed(fetches):
                fetch.result()
                progress.update()
    finally:
        pool.shutdown(cancel_futures=True)


def _fetch(fetcher: pooch.Pooch, name: str) -> None:
    try:
        fetcher.fetch(name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
    except OSError as error:  # The errors of requests are among these.
        cause = str(error)
    except ValueError:
        cause = "what arrived does not match its checksum"
    else:
        return
    raise UserError(
        f"Could not download {fetcher.get_url(name)}: {cause}\n"
        "Run the command again to resume, or give a local copy with --from."
    )
