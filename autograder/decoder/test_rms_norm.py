"""The cases of `RmsNorm`."""

from numpy.random import Generator

from pa4.kit.standard import ModuleTask

from .cases.common import LAYERS, READY_MADE, Cases


def examples(rng: Generator) -> Cases:
    yield {"init": {"size": 8, "eps": 1e-5}, "x": rng.normal(1, 2, size=(2, 3, 8))}
    yield {"init": {"size": 8, "eps": 0.3}, "x": rng.normal(size=(2, 3, 8))}


TASK = ModuleTask(
    "rms-norm",
    "RMS norm",
    LAYERS,
    examples=examples,
    banned=("torch.*rms_norm*", *READY_MADE),
    axes=("row", "token", "column"),
)


@TASK.cases(weight=2)
def test_other_shapes(rng: Generator) -> Cases:
    """The values are right with any number of axes."""
    for shape in ((5,), (3, 7), (1, 1, 6), (4, 4, 4), (2, 3, 4, 64)):
        yield {"init": {"size": shape[-1], "eps": 1e-5}, "x": rng.normal(1, 3, size=shape)}


@TASK.cases(weight=2)
def test_small_vectors(rng: Generator) -> Cases:
    """The values are right for tiny vectors, and for one of zeros."""
    for eps in (1e-5, 1e-6):
        x = rng.normal(size=(2, 3, 8)) * [[1e-3], [0], [1e-2]]
        yield {"init": {"size": 8, "eps": eps}, "x": x}
