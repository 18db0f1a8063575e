"""Calls what pretrained/tuning.py defines."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import torch
from torch import Tensor

from pa4.kit.following import Visit, following
from pa4.kit.probing import Program, inject, snapshot

from ...shared.scratch import from_scratch
from .stand_ins import StandInClassifier

FILE = "pretrained/tuning.py"
Weights = Mapping[str, Sequence[Tensor]]
Batches = Sequence[Sequence[Tensor]]


def share(program: Program, calls: Sequence[Sequence[int]]) -> list[Any]:
    function = program.find(FILE, "rate_share")
    with from_scratch():
        return [_number(function(*arguments)) for arguments in calls]


def train(program: Program, batches: Batches, max_norm: float, **setup: Any) -> list[Any]:
    """Take a step for each batch, and say how things stand after each."""
    step, batch_class = program.find(FILE, "training_step"), program.find(FILE, "Batch")
    run, states = Run(**setup), []
    for tensors in batches:
        batch = batch_class(*(each.clone() for each in tensors))
        run.prepare()
        with from_scratch():
            loss = step(run.model, batch, run.optimizer, run.schedule, max_norm)
        is_changed = not all(map(torch.equal, batch, tensors))
        states.append({"loss": _number(loss), "changed": is_changed, **run.state()})
    return states


def follow(program: Program, batches: Batches, max_norm: float, **setup: Any) -> list[Any]:
    """Take the same steps as `train`, and give for each what its lines did, in order."""
    step, batch_class = program.find(FILE, "training_step"), program.find(FILE, "Batch")
    run, journals = Run(**setup), []
    for tensors in batches:
        run.prepare()
        with from_scratch(), following(program, run.reading) as visits:
            step(run.model, batch_class(*tensors), run.optimizer, run.schedule, max_norm)
        entries = [[deed, *visit.place] for visit in visits for deed in _deeds(visit)]
        journals.append({"entries": entries, "feeds": _feeds(visits), "losses": _losses(visits)})
    return journals


class Run:
    """A model with its optimiser and schedule, which notes what is done to them."""

    def __init__(
        self,
        weights: Weights,
        frozen: Sequence[str] = (),
        stale: bool = False,
        adam: bool = False,
        from_rest: bool = False,
    ) -> None:
        """With `from_rest`, all the weights are in one group, whose rate starts at 0."""
        vocab_size, size = weights["words"][0].shape
        self.model = StandInClassifier(vocab_size, size, classes=len(weights["head"][1]))
        self.parameters = inject(self.model, weights)
        for name in frozen:
            getattr(self.model, name).requires_grad_(False)
        self.trained = [each for each in self.parameters.values() if each.requires_grad]
        self.stale = stale
        body, head = self.trained[:-2], self.trained[-2:]
        groups: list[dict[str, Any]] = [{"params": body}, {"params": head, "lr": 0.2}]
        groups = [{"params": self.trained}] if from_rest else groups
        # With a smaller eps, Adam would blow up the rounding in a gradient near 0.
        self.optimizer = (
            torch.optim.AdamW(groups, lr=0.1, eps=1e-3)
            if adam
            else torch.optim.SGD(groups, lr=0.3, momentum=0.5)
        )
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimizer, lambda n: n / (n + 2) if from_rest else 4 / (n + 2)
        )
        self.counts = dict.fromkeys(("backward", "update"), 0)
        self.optimizer.register_step_post_hook(self._on_update)
        for number, parameter in enumerate(self.trained):
            parameter.register_hook(partial(self._on_gradient, number))

    def prepare(self) -> None:
        self.found = [torch.zeros_like(each) for each in self.trained]
        self.used: Tensor | None = None
        for parameter in self.trained if self.stale else ():
            parameter.grad = parameter.detach().cos()

    def state(self) -> dict[str, Any]:
        """`found` are the gradients from the loss, and `used` those that the optimiser got."""
        return {
            "weights": {name: snapshot(each) for name, each in self.parameters.items()},
            "rates": [float(group["lr"]) for group in self.optimizer.param_groups],
            "is_training": all(each.training for each in self.model.modules()),
            "found": snapshot(_joined(self.found)),
            "used": snapshot(self.used),
        }

    def reading(self) -> dict[str, Any]:
        return {
            **self.counts,
            "schedule": self.schedule._step_count,
            "eval": not all(each.training for each in self.model.modules()),
            "settings": [
                [each.requires_grad for each in self.parameters.values()],
                [{**group, "params": None} for group in self.optimizer.param_groups],
                len(self.optimizer.state),
            ],
            "gradients": self._gradients(),
            "weights": _joined(self.parameters.values()),
        }

    def _gradients(self) -> Tensor:
        return _joined(torch.zeros_like(p) if p.grad is None else p.grad for p in self.trained)

    def _on_gradient(self, number: int, gradient: Tensor) -> None:
        self.counts["backward"] += 1
        self.found[number] = self.found[number] + gradient.detach()

    def _on_update(self, *call: object) -> None:
        self.counts["update"] += 1
        self.used = self._gradients()


def _deeds(visit: Visit) -> list[str]:
    """A deed is known by its effect, however it is written, or by a call that could have one."""
    before, after = visit.before, visit.after or visit.before
    deeds = [name for name in ("backward", "update", "schedule") if after[name] > before[name]]
    is_touched = not deeds and not after["gradients"].allclose(before["gradients"], 0, 0, True)
    is_wiped = (
        is_touched and not after["gradients"][after["gradients"] != before["gradients"]].any()
    )
    others = {
        "clear": is_wiped or "zero_grad" in visit.calls,
        "eval": after["eval"] > before["eval"],
        "clip": (is_touched and not is_wiped) or any("clip_grad" in name for name in visit.calls),
        "edit": not deeds and not after["weights"].allclose(before["weights"], 0, 0, True),
        "meddle": not deeds and after["settings"] != before["settings"],
        "choice": visit.chooses,
        "idle": visit.is_idle,
    }
    done = [*(name for name, is_done in others.items() if is_done), *deeds]
    return done or ["other"] * (not visit.is_loop)


def _feeds(visits: Sequence[Visit]) -> list[list[Any]]:
    """Give the numbers that the clipping is worked out from, each with its line, in order.

    Of a line in a loop, only a running total says anything, and only by its last value.
    """
    clips = [visit for visit in visits if "clip" in _deeds(visit)]
    tests = [visit for visit in visits if visit.chooses]
    upstream = {each for visit in (clips or tests)[-1:] for each in visit.upstream()}
    last = {visit.place: visit for visit in visits if visit in upstream}
    looped = {visit.place[1] for visit in visits if visit.is_loop}
    return [
        [visit.made, *place]
        for place, visit in last.items()
        if visit.made is not None and (visit.inside not in looped or _accumulates(visit))
    ]


def _losses(visits: Sequence[Visit]) -> list[list[Any]]:
    """Give the numbers that the backward pass starts from, each with its line."""
    feeders = (each for visit in visits if "backward" in _deeds(visit) for each in visit.feeders)
    return [[each.made, *each.place] for each in feeders if isinstance(each.made, float)]


def _accumulates(visit: Visit) -> bool:
    return any(each.writes == visit.writes for each in visit.feeders)


def _joined(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([each.detach().flatten() for each in tensors])


def _number(value: Any) -> Any:
    if isinstance(value, Tensor) and value.numel() == 1:
        value = value.item()
    return float(value) if isinstance(value, Real) else snapshot(value)
