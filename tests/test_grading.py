import pytest
from support import POINTS, before_attention, edited, feedback, scores, solved


def test_the_reference_scores_in_full_and_gets_no_hint(grade, part):
    results = grade(part.reference)
    assert results["score"] == 50
    assert scores(results) == POINTS
    assert not any(test["output"] for test in results["tests"])


def test_the_starter_scores_nothing_and_reads_not_started(grade):
    results = grade(solved())
    assert results["score"] == 0
    assert {test["output"] for test in results["tests"]} == {"This task is not started."}


@pytest.mark.parametrize("task", POINTS)
def test_one_task_alone_earns_exactly_its_points(grade, task):
    assert scores(grade(solved(task))) == {**dict.fromkeys(POINTS, 0), task: POINTS[task]}


def test_an_error_says_what_was_tried_and_where_it_raised(grade):
    sources = before_attention("width = {}['size']")
    line = 1 + sources["model.py"].split("\n").index("        width = {}['size']")
    text = feedback(grade(sources), "attention")
    assert "Tried: MultiHeadSelfAttention(15, 3)" in text
    assert "KeyError: 'size'" in text
    assert f"model.py, line {line}: width = {{}}['size']" in text
    assert "Traceback" not in text


def test_a_wrong_value_is_quoted_beside_the_right_one(grade):
    results = grade(edited({"out = self.fc_out(merged)": "out = self.fc_out(merged) + 0.37"}))
    assert 0 < scores(results)["attention"] < 15
    assert "(the weights are right), at row 0, query 0, column 0: got" in feedback(results)


def test_every_test_has_its_task_and_the_points_add_up(grade, part):
    results = grade(solved("positions"))
    for task, points in POINTS.items():
        own = [test for test in results["tests"] if test["tags"] == [task]]
        assert sum(test["max_score"] for test in own) == pytest.approx(points)
    assert results["extra_data"]["seed"] == part.course.seed
