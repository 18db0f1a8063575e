import csv
import re
import shlex
import shutil

import pytest
from support import ROOT, python, write

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"docs/([\w-]+\.md)", prose_of(ROOT / "README.md"))
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_file_that_the_guide_for_developers_names_is_there():
    paths = [path.as_posix() for top in ("pa4", "tests") for path in (ROOT / top).rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", prose_of(ROOT / "docs/developing.md"))
    assert named and not [n for n in named if not any(p.endswith(f"/{n}") for p in paths)]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def mark_in_full_but_for_di(sheet):
    rows = rows_of(sheet)
    for row in rows:
        for line, most in {"no-positions": 15, "with-positions": 15, "head-count": 20}.items():
            row[f"{line} (of {most})"] = 0 if row["name"] == "Di Fox" else most
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_the_term_goes_as_the_manual_says(tmp_path):
    folder, merges = tmp_path, []
    page = (ROOT / "docs/term.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "csv":
            write(folder, {"roster.csv": block})
            continue
        for line in block.splitlines():
            command, *arguments = shlex.split(line)
            if language == "toml":
                settings = (folder / "course.toml").read_text(encoding="utf-8")
                write(folder, {"course.toml": re.sub(f"(?m)^{command} = .*", line, settings)})
            elif command == "cd":
                folder = folder / arguments[0]
            elif command == "cp":
                shutil.copytree(folder / arguments[1], folder / arguments[2])
            elif command == "pa4":
                done = python("-m", "pa4", *arguments, cwd=folder)
                assert done.returncode == 0, done.stderr
                if arguments[0] == "sheet":
                    mark_in_full_but_for_di(folder / "grades/marks.csv")
                if arguments[0] == "merge":
                    merges.append([row["total"] for row in rows_of(folder / "grades/final.csv")])
    assert merges == [["100", "80", "93", "0"], ["100", "96", "93", "0"]]
    assert len(list(folder.glob("grades/feedback/**/*.html"))) == 4
