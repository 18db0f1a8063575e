"""Each system's download and roster are read, and what goes back is in its layout."""

import csv
import zipfile
from contextlib import ExitStack
from dataclasses import replace

import pytest
from support import ROOT, write
from terms import RUBRIC, canvas, moodle, work, worksheet

from pa4.classroom.ledger.facts import Facts, Roster, Sighting
from pa4.classroom.lms.gradebooks import EXCUSED, FinalGrades, Gradebooks
from pa4.classroom.lms.returns import pack_feedback
from pa4.classroom.lms.roster import read_roster
from pa4.classroom.lms.uploads import find_uploads
from pa4.classroom.person import Entry, Person
from pa4.classroom.totals.lateness import Deadline
from pa4.classroom.totals.students import Students
from pa4.errors import UserError
from pa4.spec.part import Part
from pa4.spec.settings import load_course

COURSE = replace(
    load_course(ROOT),
    columns={"discourse": "HW"},
    dues={"discourse": "2027-03-01 23:59 America/New_York"},
)
DEADLINE = Deadline(COURSE, "discourse")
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
        return list(read_roster(tmp_path / "roster.csv").people)

    return read


@pytest.fixture(params=["zip", "unpacked"])
def download(request, tmp_path):
    """Give the class, matched with a roster, and the files of each upload."""

    def read(files, people=()):
        path = tmp_path / "download.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for name in files:
                archive.writestr(name, files[name] if isinstance(files, dict) else "")
            if request.param == "unpacked":
                archive.extractall(path := tmp_path / "download")
        with ExitStack() as opened:
            uploads = find_uploads(path, tmp_path / "out", opened, Part(COURSE)).uploads
            texts = {
                upload.entry.key: {str(f.path): f.text(1) for f in upload.list_files(opened)}
                for upload in uploads
            }
        return Class([upload.entry for upload in uploads], people), texts

    return read


class Class(Students):
    def __init__(self, entries, people=()):
        facts = Facts()
        if people:
            facts.append(Roster(tuple(people)))
        for number, entry in enumerate(entries, start=1):
            facts.append(Sighting(number, entry, "download", 0, "", ""))
        super().__init__(facts)

    def attempt(self, key):
        return next(each for each in self.attempts if each.entry.key == key)

    def senders(self, key):
        return [each.person for each in self.owners[self.attempt(key)]]

    def absent(self):
        return [each.person for each in self.all if not each.attempts]

    def times(self):
        return [DEADLINE.times_of(each)[0].isoformat() for each in self.attempts]

    def lines(self):
        return [FinalGrades(s.person, {"discourse": 45.5} if s.attempts else {}) for s in self.all]


def exported(folder, lines, name, parts=("discourse",)):
    assert folder / name in Gradebooks(COURSE, parts, lines).write(folder)
    return list(csv.reader((folder / name).read_text("utf-8-sig").splitlines()))


def packed(folder, students):
    pages = []
    for number, student in enumerate(students.all):
        pages.append((student, folder / f"{number}.html"))
        pages[-1][1].write_text(student.person.email)
    contents = {}
    returned = [(entry, page) for student, page in pages if (entry := student.returned_to)]
    for path in pack_feedback(folder, "discourse", returned):
        with zipfile.ZipFile(path) as archive:
            contents[path.name] = {name: archive.read(name).decode() for name in archive.namelist()}
    return contents


def matched(names, people):
    students = Class([Entry(name, (Person(name),)) for name in names], people)
    return [students.senders(name)[0].sid for name in names]


def test_canvas_groups(download, roster, tmp_path):
    files = ["team_2_1001_5001_model.py", "team3_LATE_2_5003_2027_model.py"]
    students, texts = download(files, roster(CANVAS_GROUPS))
    assert {key: [*own] for key, own in texts.items()} == {
        "team_2_1001": ["model.py"],
        "team3_2": ["2027_model.py"],
    }
    assert [each.entry.is_late for each in students.attempts] == [True, False]
    assert exported(tmp_path, students.lines(), "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW"],
        ["Points Possible", "", "", "", "", "100"],
        ["Lee, Ann", "1001", "007", "alee", "", "45.5"],
        ["Orr, Cy", "2", "009", "corr", "", "45.5"],
        ["Ray, Bo", "1002", "008", "bray", "", "45.5"],
    ]
    assert packed(tmp_path, students) == {}


def test_a_canvas_group_that_the_roster_lacks_is_flagged(download, tmp_path):
    students, _ = download(["team_2_1001_5001_model.py"], [Person("Ann Lee", canvas_id="1001")])
    assert "looks like a group" in students.attempt("team_2_1001").flags[0]
    assert packed(tmp_path, students) == {}


def test_canvas_students_get_their_own_pages_back(download, roster, tmp_path):
    files = ["leeann_1001_5001_model.py", "orrcy_2_5002_2027_model.py"]
    students, _ = download(files, roster(CANVAS_GROUPS))
    assert students.absent()[0].name == "Ray, Bo"
    assert packed(tmp_path, students) == {
        "canvas-discourse.zip": {
            "leeann_1001_5001_feedback.html": "alee",
            "orrcy_2_5002_feedback.html": "corr",
        }
    }


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(download, roster, tmp_path, joint):
    files = {f"Ann Lee_{n}_assignsubmission_file{joint}model.py": n for n in ("31", "32")}
    students, texts = download(files, roster(WORKSHEET))
    assert texts == {"moodle_31": {"model.py": "31"}, "moodle_32": {"model.py": "32"}}
    assert exported(tmp_path, students.lines(), "moodle.csv") == [
        ["ID number", "Email address", "Username", "HW"],
        ["", "a1@example.edu", "", "45.5"],
        ["", "a2@example.edu", "", "45.5"],
    ]
    assert packed(tmp_path, students)["moodle-discourse.zip"] == {
        "Ann Lee_31_assignsubmission_file_/feedback.html": "a1@example.edu",
        "Ann Lee_32_assignsubmission_file_/feedback.html": "a2@example.edu",
    }


def test_a_moodle_group_s_number_is_not_a_participant_s(download, roster, tmp_path):
    students, _ = download(["Team 2_33_assignsubmission_file/model.py"], roster(WORKSHEET))
    assert [person.moodle_id for person in students.senders("moodle_33")] == ["31", "32"]
    assert packed(tmp_path, students) == {}


def test_two_accounts_with_one_name_do_not_share_a_row(download):
    files = [f"Ann Lee_{number}_assignsubmission_file/model.py" for number in (31, 32)]
    students, _ = download(files, [Person("Ann Lee", "7")])
    assert students.absent() == [Person("Ann Lee", "7")]


@pytest.mark.parametrize(("word", "name"), [("attempt", "Name"), ("poging", "Naam")])
def test_blackboard(download, roster, tmp_path, word, name):
    first, second = (f"PA_4_a_lee_{word}_2027-03-0{day}-10-00-00" for day in (1, 2))
    files = {
        f"{first}.txt": f"{name}: Ann Lee (a_lee)\r\nAssignment: PA_4\r\n",
        f"{first}_model.py": "old",
        f"{first}_corpus.py": "kept",
        f"{second}_model.py": "new",
        f"PA_4_lee_{word}_2027-03-01-23-58-00_model.py": "",
    }
    listed = (
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\nLee\tAnn\ta_lee\t7\nLee\tBo\tlee\t8\n'
    )
    students, texts = download(files, roster(listed, "utf-16"))
    assert texts["a_lee"] == {"corpus.py": "kept", "model.py": "new"}
    assert [students.senders(key)[0].sid for key in texts] == ["7", "8"]
    assert students.times() == [
        "2027-03-01T10:00:00-05:00",
        "2027-03-02T10:00:00-05:00",
        "2027-03-01T23:58:00-05:00",
    ]
    are_late = [DEADLINE.lateness_of(each)[0].is_late for each in students.attempts]
    assert are_late == [False, True, False]
    assert "earlier attempt was on time" in students.attempts[1].entry.review[0]
    rows = exported(tmp_path, students.lines(), "blackboard.csv")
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
    students, texts = download(files, roster(listed))
    assert texts["brightspace_11"] == {"model.py": "new"}
    assert students.times() == [
        "2027-03-01T10:05:00-05:00",
        "2027-03-01T13:05:00-05:00",
        "2027-03-20T00:01:00-04:00",
    ]
    assert exported(tmp_path, students.lines(), "brightspace.csv") == [
        ["OrgDefinedId", "Username", "HW Points Grade", "End-of-Line Indicator"],
        ["007", "alee", "45.5", "#"],
        ["008", "bray", "45.5", "#"],
    ]


def test_a_time_with_no_zone_is_unknown_with_no_due_time(download):
    students, _ = download(["11-90 - Ann Lee - Mar 1, 2027 105 PM/model.py"])
    assert Deadline(replace(COURSE, dues={}), "discourse").times_of(students.attempts[0]) == []


def test_gradescope_tells_the_time(download):
    metadata = "s1:\n  :submitters:\n  - :name: Ann\n  :created_at: 2027-03-01 10:00:00.5 -08:00\n"
    students, _ = download({"submission_metadata.yml": metadata, "s1/model.py": ""})
    assert students.times() == ["2027-03-01T10:00:00-08:00"]


@pytest.mark.parametrize("folder", ["", "pa-4-submissions/"])
def test_a_folder_of_clones(download, roster, tmp_path, folder):
    listed = (
        "identifier,github_username,github_id,name,group_name\n"
        "Ann Lee,Ann-Lee,1,,\n"
        "b@example.edu,lee,2,Bo,\n"
        "9,cy,3,,Owls\n"
        "10,di,4,,Owls\n"
        "Wei Li,,,,\n"
    )
    names = ("ann-lee", "lee", "owls", "weili")
    students, _ = download([f"{folder}pa-4-{name}/model.py" for name in names], roster(listed))
    assert students.absent() == [Person("Wei Li")]
    assert students.senders("pa-4-lee")[0].email == "b@example.edu"
    rows = exported(tmp_path, students.lines(), "github.csv")
    assert sorted(rows[1:]) == [[name, "45.5"] for name in ("Ann-Lee", "cy", "di", "lee")]


def test_numbered_folders_are_not_numbered_groups(download):
    students, _ = download(["hw-1/model.py", "hw-2/model.py"], [Person("Ann Lee", "7", group="1")])
    assert students.absent()[0].name == "Ann Lee"


def test_a_vowel_sign_makes_another_name():
    assert matched(["कमला"], [Person("कमल", "1")]) == [""]
    assert matched(["कमला", "कमल"], [Person("कमल", "1"), Person("कमला", "2")]) == ["2", "1"]


@pytest.mark.parametrize("listed", [("Wei Li", "Li Wei"), ("Li, Wei", "Wei, Li")])
def test_exact_names_match_their_own_rows(listed):
    people = [Person(listed[0], "1"), Person(listed[1], "2")]
    assert matched(["Li Wei", "Wei Li", "liwei"], people) == ["2", "1", ""]


def test_an_emailed_upload_joins_the_same_person_s_other_one():
    ann = Person("Ann Lee", "7", canvas_id="1")
    first = Entry("a", (Person("leeann", canvas_id="1"),), "canvas", "1")
    students = Class([first, Entry("Ann Lee", (Person("Ann Lee"),))], [ann])
    assert students.senders("a") == students.senders("Ann Lee") == [ann]


@pytest.mark.parametrize("sid", ["7", "7.0", "007"])
def test_an_id_that_lost_its_zeros_is_one_person(roster, sid):
    people = roster(f"name,sid\nAnn Lee,{sid}\n")
    (student,) = Class([Entry("s1", (Person("Annie", "007"),))], people).all
    assert student.person == Person("Ann Lee", "007")
    assert student.person.identifiers() == people[0].identifiers()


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


def test_parts_join_in_one_row_and_only_canvas_takes_an_excuse(tmp_path):
    ann, parts = Person("Ann", "007", "a@example.edu"), ("discourse", "squad")
    lines = [FinalGrades(ann, {"discourse": 45.5, "squad": EXCUSED})]
    assert exported(tmp_path, lines, "canvas.csv", parts)[2:] == [
        ["Ann", "", "007", "a@example.edu", "", "45.5", "EX"]
    ]
    assert exported(tmp_path, lines, "moodle.csv", parts)[1:] == []
    assert exported(tmp_path, lines, "moodle-discourse.csv", parts)[1][3:] == ["45.5"]
    assert "excuse by hand: Ann." in " ".join(Gradebooks(COURSE, parts, lines).notes())
    Gradebooks(COURSE, parts[:1], [FinalGrades(Person("Bo"), {"discourse": 1})]).write(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["canvas.csv"]


def test_a_total_that_is_held_or_missing_is_left_out_and_named(term):
    term.charge_lateness()
    term.read(canvas("ann", 100, work()) | canvas("bo", 200, work(), is_late=True))
    term.give_30("ann", "bo")
    term.totals()
    for system in ("canvas", "moodle", "blackboard", "brightspace"):
        text = (term.out / f"{system}.csv").read_text("utf-8")
        assert [who in text for who in ("ann", "bo", "cy")] == [True, False, False]
    assert "can erase a grade: bo; cy." in term.said
    assert "Turn off Canvas's own late policy" in term.said


def test_moodle_gets_no_more_than_the_maximum(term):
    term.read(moodle("ann", work()))
    term.pa4("sheet", term.out)
    term.mark("ann", **RUBRIC | {"head-count": 20, "bonus": 3})
    assert term.total() == term.table("canvas.csv")[1]["PA4 discourse"] == "103"
    assert term.table("moodle.csv")[0]["PA4 discourse"] == "100"
    assert "so it gets that for ann." in term.said


@pytest.mark.parametrize(
    "names",
    ['Student\n    Points Possible\n"Lee, Ann"', "LastName,FirstName\n,Points Possible\nLee,Ann"],
)
@pytest.mark.parametrize(
    ("columns", "points", "used"),
    [
        ("PA3 (4410),PA4 Transformer (4411)", "100,100.00", "PA4 Transformer (4411)"),
        ("PA 4 discourse (1),PA4 squad (2)", "100,100", "PA 4 discourse (1)"),
        ("PA4 code (1),PA4 report (2)", "50,50", "PA4 discourse"),
        ("PA40 (1),PA4 quiz (2)", "100,5", "PA4 discourse"),
    ],
)
def test_canvas_s_gradebook_is_a_roster_and_lends_its_column(term, names, columns, points, used):
    ends = (f"ID,SIS User ID,Section,{columns}", f",,,{points}", "1001,7,S1,,")
    rows = [f"{start},{end}" for start, end in zip(names.split("\n"), ends, strict=True)]
    write(term.folder, {"roster.csv": "\n".join(rows)})
    term.read(canvas("ann", 100, work(), label="leeann"))
    (who,) = term.rows("grades.csv")
    term.give_30(who)
    assert term.total(who) == "80"
    assert [(row["ID"], row[used]) for row in term.table("canvas.csv")] == [
        ("", "100"),
        ("1001", "80"),
    ]
    assert ("Canvas will add one" in term.said) == (used == "PA4 discourse")


@pytest.mark.parametrize(
    "text",
    [
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung\n"
        "Teilnehmer/in31,ann,a@example.edu,Zur Bewertung abgegeben,\n",
        "Identifiant;Nom complet;Adresse de courriel;Statut\n"
        "Participant31;ann;a@example.edu;Remis pour évaluation\n",
    ],
)
def test_moodle_s_worksheet_is_read_in_another_language(term, text):
    write(term.folder, {"roster.csv": text})
    term.read(moodle("ann", work()))
    (row,) = term.table("grades.csv")
    assert (row["name"], row["email"], row["total"]) == ("ann", "a@example.edu", "50")


@pytest.mark.parametrize("change", ["columns moved", "a total below"])
def test_an_edited_worksheet_still_gives_its_times(tmp_path, change):
    text = worksheet({"ann": "Thursday, 4 March 2027, 11:00 AM"})
    rows = list(csv.reader(text.splitlines()))
    rows = [row[::-1] for row in rows] if change == "columns moved" else [*rows, ["Total", "3"]]
    with (tmp_path / "edited.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    plain = read_roster(write(tmp_path, {"plain.csv": text}) / "plain.csv")
    assert read_roster(tmp_path / "edited.csv") == plain
    assert plain.receipts[0].time == "2027-03-04T11:00:00"
