from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from pa4.errors import UserError
from pa4.spec.part import Part
from pa4.spec.settings import load_course

TEXT = (ROOT / "course.toml").read_text(encoding="utf-8")


def test_a_file_saved_on_windows_reads_the_same(course_copy):
    (course_copy / "course.toml").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert replace(load_course(course_copy), root=ROOT) == load_course(ROOT)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("attention = 15", 'attention = "15"', "must be a number"),
        ("attention = 15", "attention = -1", "must be a number from"),
        ("call_seconds = 10", "call_second = 10", "is not a setting"),
        ("forgive = []", 'forgive = "no-scale"', "must be a list"),
        ("format = 1", "format = 2", "later version"),
        ('hidden = "after_published"', 'hidden = "later"', "must be one of"),
        ("seed = 2027", "seed = 20 27", "not TOML"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(tmp_path, old, new, cause):
    (tmp_path / "course.toml").write_text(TEXT.replace(old, new), encoding="utf-8")
    line = 1 + TEXT[: TEXT.index(old)].count("\n")
    with pytest.raises(UserError, match=cause) as error:
        load_course(tmp_path)
    assert f"line {line}" in str(error.value)


@given(hundredths=st.integers(50, 10_000))
def test_the_checks_share_any_number_of_points_exactly(hundredths):
    points = {"discourse": {"attention": hundredths / 100}}
    part = Part(replace(load_course(ROOT), points=points))
    assert sum(round(100 * share) for share in part.points.values()) == hundredths
