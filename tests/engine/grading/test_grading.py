import json

import pytest
from support import POINTS, ROOT, before_attention, edited, feedback, scores, solved

from pa4.grading.results_object import as_object, from_object
from pa4.intake import Submission
from pa4.spec.starter import starter_files

SQUAD = {"basic-attention": 6, "bidaf": 15, "span": 8, "features": 6, "modeling": 10, "metrics": 5}
ALL_POINTS = {"discourse": POINTS, "squad": SQUAD}


@pytest.mark.parametrize("part_id", ALL_POINTS)
def test_the_reference_scores_in_full_and_gets_no_hint(graders, part_id):
    results = graders(part_id).grade(Submission(graders(part_id).part.reference))
    assert results["score"] == 50
    assert scores(results) == ALL_POINTS[part_id]
    assert not any(test["output"] for test in results["tests"])


def test_the_starter_scores_nothing_and_reads_not_started(grade):
    results = grade(solved())
    assert results["score"] == 0
    assert {test["output"] for test in results["tests"]} == {"This task is not started."}


@pytest.mark.parametrize(("part_id", "task"), [(p, t) for p in ALL_POINTS for t in ALL_POINTS[p]])
def test_one_task_alone_earns_exactly_its_points(graders, part_id, task):
    points = ALL_POINTS[part_id]
    results = graders(part_id).grade(Submission(starter_files(ROOT, keep=[task])))
    assert scores(results) == {**dict.fromkeys(points, 0), task: points[task]}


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
    assert "(with the weights right), at row 0, query 0, column 0: got" in feedback(results)


def test_every_test_has_its_task_and_the_points_add_up(grade, part):
    results = grade(solved("positions"))
    for task, points in POINTS.items():
        own = [test for test in results["tests"] if test["tags"] == [task]]
        assert sum(test["max_score"] for test in own) == pytest.approx(points)
    assert results["extra_data"]["seed"] == part.course.seed


def test_a_result_comes_back_whole_from_gradescope_s_object(grader):
    wrong = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})
    results = as_object(grader.assess(Submission({**wrong, "corpus.py": "def ("})))
    assert as_object(from_object(json.loads(json.dumps(results)))) == results
    assert 0 < from_object(results).score < 35
