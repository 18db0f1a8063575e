import sys

import pytest
import torch
from support import ROOT

sys.path.extend([str(ROOT / "benchmarks"), str(ROOT / "solution_src")])

from squad_factored import FactoredEngine

from squad.data import Corpus
from squad.engine import Engine
from squad.settings import config_of


@pytest.mark.parametrize("rung", ["two-gru", "shared-gru", "best"])
def test_factoring_changes_neither_the_loss_nor_a_gradient(rung):
    corpus = Corpus(ROOT / "data/sample/squad")
    results = []
    for kind in (Engine, FactoredEngine):
        engine = kind(config_of(rung, hidden_size=8), corpus, "cpu")
        loss = engine.loss(corpus.train[::7])
        loss.backward()
        results.append([loss, *(weight.grad for weight in engine.reader.parameters())])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-6)
