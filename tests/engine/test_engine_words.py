"""The engine can grade any course, so it holds no word of this one."""

from support import COURSE_WORDS, ROOT

# The migrations of our course are the course's by nature.
EXEMPT = "pa4/copies/migrations/"


def test_the_engine_holds_no_word_of_the_course():
    files = [
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "pa4").rglob("*")
        if path.is_file() and path.suffix not in (".pyc", ".xz")
    ]
    finds = {
        file: found[0]
        for file in files
        if (found := COURSE_WORDS.search((ROOT / file).read_text(encoding="utf-8")))
    }
    assert any(file.startswith(EXEMPT) for file in finds)
    assert {file: word for file, word in finds.items() if not file.startswith(EXEMPT)} == {}
