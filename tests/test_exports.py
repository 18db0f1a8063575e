"""Each system's download and roster are read, and what goes back is in its layout."""

import csv
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from pa4.classroom.exports import pack_feedback, write_exports
from pa4.classroom.final import Final
from pa4.classroom.grades import GRADED, Grade
from pa4.classroom.matching import add_roster
from pa4.classroom.person import Entry, Person
from pa4.classroom.roster_file import read_roster
from pa4.classroom.sheet import Marks
from pa4.classroom.uploads import find_uploads
from pa4.errors import UserError
from pa4.spec.settings import load_course

DUE = datetime(2027, 3, 1, 23, 59, tzinfo=ZoneInfo("America/New_York"))
COURSE = replace(load_course(Path(__file__).parents[1]), columns={"discourse": "HW"})
CANVAS_GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id
"Lee, Ann",1001,007,alee,S1,team_2,71
"Ray, Bo",1002,008,bray,S1,team_2,71
"Orr, Cy",2,009,corr,S1,Team 3,72
"""
WORKSHEET = """Identifier,Full name,Email address,Group,Status,Grade
Participant 31,Ann Lee,a1@example.edu,Team 2,Submitted,
Participant 32,Ann Lee,a2@example.edu,Team 2,Submitted,
Participant 33,Bo Ray,b@example.edu,Team 3,No submission,
"""


@pytest.fixture
def roster(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "roster.csv").write_text(text, encoding)
        return read_roster(tmp_path / "roster.csv")

    return read


@pytest.fixture(params=["zip", "unpacked"])
def download(request, tmp_path):
    """Give the entries by key, matched with a roster, and the files of each."""

    def read(files, people=(), due=DUE):
        path = tmp_path / "download.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for name in files:
                archive.writestr(name, files[name] if isinstance(files, dict) else "")
            if request.param == "unpacked":
                archive.extractall(path := tmp_path / "download")
        with ExitStack() as opened:
            uploads = find_uploads(path, tmp_path / "out", opened, due).uploads
            texts = {
                upload.entry.key: {str(f.path): f.text(1) for f in upload.list_files(opened)}
                for upload in uploads
            }
        entries = [upload.entry for upload in uploads]
        return {e.key: e for e in (add_roster(entries, people) if people else entries)}, texts

    return read


def finals(entries, part="discourse"):
    return [
        Final(
            part,
            Grade(person, entry, GRADED, 45.5, {}, [], [], [], {}),
            Marks({}, ""),
            "" if entry.key else "no submission",
        )
        for entry in entries
        for person in entry.people
    ]


def exported(folder, given, name):
    assert folder / name in write_exports(folder, COURSE, given)
    return list(csv.reader((folder / name).read_text("utf-8-sig").splitlines()))


def packed(folder, entries):
    pages = []
    for number, final in enumerate(finals(entries.values())):
        pages.append((final, folder / f"{number}.html"))
        pages[-1][1].write_text(final.grade.person.email)
    contents = {}
    for path in pack_feedback(folder, pages):
        with zipfile.ZipFile(path) as archive:
            contents[path.name] = {name: archive.read(name).decode() for name in archive.namelist()}
    return contents


def matched(names, people):
    entries = add_roster([Entry(name, [Person(name)]) for name in names], people)
    return [entry.people[0].sid for entry in entries if entry.key]


def test_canvas_groups(download, roster, tmp_path):
    files = ["team_2_1001_5001_model.py", "team3_LATE_2_5003_2027_model.py"]
    entries, texts = download(files, roster(CANVAS_GROUPS))
    assert {key: [*own] for key, own in texts.items()} == {
        "team_2_1001": ["model.py"],
        "team3_2": ["2027_model.py"],
    }
    assert [entry.late for entry in entries.values()] == [True, False]
    assert exported(tmp_path, finals(entries.values()), "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW"],
        ["Points Possible", "", "", "", "", "100"],
        ["Orr, Cy", "2", "009", "corr", "", "45.5"],
        ["Lee, Ann", "1001", "007", "alee", "", "45.5"],
        ["Ray, Bo", "1002", "008", "bray", "", "45.5"],
    ]
    assert packed(tmp_path, entries) == {}


def test_a_canvas_group_that_the_roster_lacks_is_flagged(download, tmp_path):
    entries, _ = download(["team_2_1001_5001_model.py"], [Person("Ann Lee", canvas_id="1001")])
    assert "looks like a group" in entries["team_2_1001"].review[0]
    assert packed(tmp_path, entries) == {}


def test_canvas_students_get_their_own_pages_back(download, roster, tmp_path):
    files = ["leeann_1001_5001_model.py", "orrcy_2_5002_2027_model.py"]
    entries, _ = download(files, roster(CANVAS_GROUPS))
    assert entries[""].people[0].name == "Ray, Bo"
    assert packed(tmp_path, entries) == {
        "canvas-discourse.zip": {
            "leeann_1001_5001_feedback.html": "alee",
            "orrcy_2_5002_feedback.html": "corr",
        }
    }


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(download, roster, tmp_path, joint):
    files = {f"Ann Lee_{n}_assignsubmission_file{joint}model.py": n for n in ("31", "32")}
    entries, texts = download(files, roster(WORKSHEET))
    assert texts == {"moodle_31": {"model.py": "31"}, "moodle_32": {"model.py": "32"}}
    assert exported(tmp_path, finals(entries.values()), "moodle.csv") == [
        ["ID number", "Email address", "Username", "HW"],
        ["", "a1@example.edu", "", "45.5"],
        ["", "a2@example.edu", "", "45.5"],
        ["", "b@example.edu", "", ""],
    ]
    assert packed(tmp_path, entries)["moodle-discourse.zip"] == {
        "Ann Lee_31_assignsubmission_file_/feedback.html": "a1@example.edu",
        "Ann Lee_32_assignsubmission_file_/feedback.html": "a2@example.edu",
    }


def test_a_moodle_group_s_number_is_not_a_participant_s(download, roster, tmp_path):
    entries, _ = download(["Team 2_33_assignsubmission_file/model.py"], roster(WORKSHEET))
    assert [person.moodle_id for person in entries["moodle_33"].people] == ["31", "32"]
    assert packed(tmp_path, entries) == {}


def test_two_accounts_with_one_name_do_not_share_a_row(download):
    files = [f"Ann Lee_{number}_assignsubmission_file/model.py" for number in (31, 32)]
    entries, _ = download(files, [Person("Ann Lee", "7")])
    assert [key for key, entry in entries.items() if entry.people[0].sid] == [""]


def test_blackboard(download, roster, tmp_path):
    first, second = (f"PA_4_a_lee_attempt_2027-03-0{day}-10-00-00" for day in (1, 2))
    files = {
        f"{first}.txt": "Name: Ann Lee (a_lee)\r\nAssignment: PA_4\r\n",
        f"{first}_model.py": "old",
        f"{first}_corpus.py": "kept",
        f"{second}_model.py": "new",
        "PA_4_lee_attempt_2027-03-01-23-58-00_model.py": "",
    }
    listed = (
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\nLee\tAnn\ta_lee\t7\nLee\tBo\tlee\t8\n'
    )
    entries, texts = download(files, roster(listed, "utf-16"))
    assert texts["a_lee"] == {"corpus.py": "kept", "model.py": "new"}
    assert [(e.people[0].sid, e.time, e.late) for e in entries.values()] == [
        ("7", "2027-03-02T10:00:00-05:00", True),
        ("8", "2027-03-01T23:58:00-05:00", False),
    ]
    assert "earlier attempt was on time" in entries["a_lee"].review[0]
    rows = exported(tmp_path, finals(entries.values()), "blackboard.csv")
    assert rows == [["Username", "HW"], ["a_lee", "45.5"], ["lee", "45.5"]]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(download, roster, tmp_path, joint):
    files = {
        f"11-90 - Ann Lee - Mar 1, 2027 1005 AM{joint}model.py": "old",
        f"11-90 - Ann Lee - Mar 1, 2027 105 PM{joint}model.py": "new",
        f"12-90 - bray Bo Ray - Mar 20, 2027 1201 AM{joint}model.py": "",
        "index.html": "",
    }
    listed = (
        "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
        "#007,#alee,Lee,Ann,#\n"
        "#008,#bray,Ray,Bo,#\n"
    )
    entries, texts = download(files, roster(listed))
    assert texts["brightspace_11"] == {"model.py": "new"}
    times = [entry.time for entry in entries.values()]
    assert times == ["2027-03-01T13:05:00-05:00", "2027-03-20T00:01:00-04:00"]
    assert exported(tmp_path, finals(entries.values()), "brightspace.csv") == [
        ["OrgDefinedId", "Username", "HW Points Grade", "End-of-Line Indicator"],
        ["007", "alee", "45.5", "#"],
        ["008", "bray", "45.5", "#"],
    ]


def test_a_time_with_no_zone_is_left_empty_with_no_due_time(download):
    entries, _ = download(["11-90 - Ann Lee - Mar 1, 2027 105 PM/model.py"], due=None)
    assert entries["brightspace_11"].time == ""


def test_gradescope_tells_the_time(download):
    metadata = "s1:\n  :submitters:\n  - :name: Ann\n  :created_at: 2027-03-01 10:00:00.5 -08:00\n"
    entries, _ = download({"submission_metadata.yml": metadata, "s1/model.py": ""})
    assert entries["s1"].time == "2027-03-01T10:00:00-08:00"


@pytest.mark.parametrize("folder", ["", "pa-4-submissions/"])
def test_github_classroom(download, roster, tmp_path, folder):
    listed = (
        "identifier,github_username,github_id,name,group_name\n"
        "Ann Lee,Ann-Lee,1,,\n"
        "b@example.edu,lee,2,Bo,\n"
        "9,cy,3,,Owls\n"
        "10,di,4,,Owls\n"
        "Wei Li,,,,\n"
    )
    names = ("ann-lee", "lee", "owls", "weili")
    entries, _ = download([f"{folder}pa-4-{name}/model.py" for name in names], roster(listed))
    assert entries[""].people == [Person("Wei Li")]
    assert entries["pa-4-lee"].people[0].email == "b@example.edu"
    rows = exported(tmp_path, finals(entries.values()), "github.csv")
    assert sorted(rows[1:]) == [[name, "45.5"] for name in ("Ann-Lee", "cy", "di", "lee")]


def test_numbered_folders_are_not_numbered_groups(download):
    entries, _ = download(["hw-1/model.py", "hw-2/model.py"], [Person("Ann Lee", "7", group="1")])
    assert entries[""].people[0].name == "Ann Lee"


def test_a_vowel_sign_makes_another_name():
    assert matched(["कमला"], [Person("कमल", "1")]) == [""]
    assert matched(["कमला", "कमल"], [Person("कमल", "1"), Person("कमला", "2")]) == ["2", "1"]


@pytest.mark.parametrize("listed", [("Wei Li", "Li Wei"), ("Li, Wei", "Wei, Li")])
def test_exact_names_match_their_own_rows(listed):
    people = [Person(listed[0], "1"), Person(listed[1], "2")]
    assert matched(["Li Wei", "Wei Li", "liwei"], people) == ["2", "1", ""]


def test_an_emailed_upload_joins_the_same_person_s_other_one():
    ann = Person("Ann Lee", "7", canvas_id="1")
    first = Entry("a", [Person("leeann", canvas_id="1")], origin={"system": "canvas", "id": "1"})
    entries = add_roster([first, Entry("Ann Lee", [Person("Ann Lee")])], [ann])
    assert [entry.people for entry in entries] == [[ann], [ann]]


@pytest.mark.parametrize("sid", ["7", "7.0", "007"])
def test_an_id_that_lost_its_zeros_is_one_person(roster, sid):
    people = roster(f"name,sid\nAnn Lee,{sid}\n")
    (entry,) = add_roster([Entry("s1", [Person("Annie", "007")])], people)
    assert entry.people == [Person("Ann Lee", "007")]
    assert entry.people[0].identifiers() == people[0].identifiers()


@pytest.mark.parametrize(
    "text",
    [
        "name,sid\nAnn Lee,7\nTotal,1\n",
        "sid,name\n7,Ann Lee\nTotal:,1\n",
        "name,sid\nAnn Lee,7\nTotal (1 student),\nAverage,\n",
        "LastName,FirstName,SID\nLee,Ann,7\nGrand Total,,7\n",
        "name,sid,Quiz,Quiz,SID\nAnn Lee,7,1,2,7\n",
        "name,sid,sid\nAnn Lee,7,\n",
    ],
)
def test_a_roster_gives_one_row_for_each_person(roster, text):
    assert roster(text) == [Person("Ann Lee", "7")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name,sid,sid\nAnn,7,8\n", "line 2: the column sid is there twice, with 7 and 8"),
        ("name,sid\nAnn,1.23E+08\n", "line 2: the id .* is rounded"),
    ],
)
def test_a_roster_that_could_be_misread_is_refused(roster, text, said):
    with pytest.raises(UserError, match=said):
        roster(text)


def test_parts_join_in_one_row_and_excused_is_ex(tmp_path):
    (a,) = finals([Entry("s1", [Person("Ann", "007")])])
    (b,) = finals([Entry("s2", [Person("Ann", "7", "a@example.edu")])], "squad")
    given = [a, replace(b, is_excused=True)]
    assert exported(tmp_path, given, "canvas.csv")[2:] == [
        ["Ann", "", "007", "a@example.edu", "", "45.5", "EX"]
    ]
    assert exported(tmp_path, given, "moodle.csv")[1][3:] == ["45.5", ""]
    write_exports(tmp_path, COURSE, finals([Entry("Bo", [Person("Bo")])]))
    assert [path.name for path in tmp_path.iterdir()] == ["canvas.csv"]
