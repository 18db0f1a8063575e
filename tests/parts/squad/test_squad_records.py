import sys

from support import ROOT

sys.path.extend([str(ROOT / "benchmarks"), str(ROOT / "solution_src")])

import squad_ladder

from squad.settings import SHORT, Config, config_of


def test_each_record_is_of_a_whole_run_at_todays_defaults():
    ladders = [(squad_ladder.full_ladder(), {})]
    ladders += [(squad_ladder.short_ladder(n), SHORT | {"seed": n}) for n in squad_ladder.SEEDS]
    for records, flags in ladders:
        for record in records:
            config = config_of(record["rung"], **flags)
            assert Config(**record["settings"]) == config
            assert len(record["curves"]) == config.epochs and not record["sample"]


def test_the_manual_and_the_handout_give_the_records_scores():
    cure = "Run python benchmarks/squad_ladder.py"
    assert squad_ladder.MANUAL.read_text(encoding="utf-8") == squad_ladder.manual(), cure
    scores = squad_ladder.HANDOUT_SCORES.read_text(encoding="utf-8")
    assert scores == squad_ladder.handout_scores(), cure
