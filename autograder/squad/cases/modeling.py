"""Inputs for `BiGRU` and `SpanOutput`."""

from numpy.random import Generator

from pa4.kit import Array, Case
from pa4.kit.layers import Result
from pa4.kit.tensors import linear, normal

from .layer import ReaderLayer, lengths, ragged


def _gru_results(case: Case) -> list[Result]:
    mask, hidden = case["given"]["mask"], case["weights"]["forward"][1].shape[1]
    shape = (*mask.shape, 2 * hidden)
    return [Result("the states", shape, ("row", "token", "column"), mask[:, :, None])]


def _output_results(case: Case) -> list[Result]:
    mask = case["given"]["mask"]
    names = ("the start's log-probabilities", "the end's log-probabilities")
    return [Result(name, mask.shape, ("row", "token"), mask) for name in names]


GRU, OUTPUT = ReaderLayer(_gru_results), ReaderLayer(_output_results, trained=2)


def _gru_weights(rng: Generator, size: int, hidden: int) -> dict[str, list[Array]]:
    def one_way() -> list[Array]:
        of_input, of_state = linear(rng, size, 3 * hidden), linear(rng, hidden, 3 * hidden)
        return [of_input[0], of_state[0], of_input[1], of_state[1]]

    return {"forward": one_way(), "backward": one_way(), "mix": linear(rng, size, 2 * hidden)}


def gru_case(
    rng: Generator, batch: int = 3, length: int = 7, size: int = 5, hidden: int = 2
) -> Case:
    """One row is full, as in a batch that is padded to its longest row."""
    inputs, mask = normal(rng, batch, length, size), ragged(batch, length)
    mask[-1] |= batch > 1
    tried = (
        f"BiGRU({size}, {hidden}) on inputs {inputs.shape}, whose rows have {lengths(mask)} real "
        "tokens"
    )
    given = {"inputs": inputs, "mask": mask}
    return Case("layers.gru", tried, given=given, weights=_gru_weights(rng, size, hidden))


def output_case(
    rng: Generator,
    shared: bool | None,
    batch: int = 3,
    length: int = 7,
    size: int = 5,
    hidden: int = 2,
) -> Case:
    """A `shared` of None leaves the argument out."""
    blended, mask = normal(rng, batch, length, size), ragged(batch, length)
    mask[-1] |= batch > 1
    start, end = _gru_weights(rng, size, hidden), _gru_weights(rng, size, hidden)
    option = "" if shared is None else f", shared={shared}"
    return Case(
        "layers.output",
        f"SpanOutput({size}, {hidden}{option}) on blended {blended.shape}, whose rows have "
        f"{lengths(mask)} real tokens",
        given={"blended": blended, "mask": mask},
        shared=shared,
        layers={name: linear(rng, 2 * hidden, 1) for name in ("start_layer", "end_layer")},
        grus={"start_gru": start, "end_gru": end if shared is False else start},
    )


def with_distant_logits(case: Case) -> Case:
    layers = {name: [300 * weight, bias] for name, (weight, bias) in case["layers"].items()}
    return case.but("logits hundreds apart", layers=layers)


def with_low_logits(case: Case) -> Case:
    layers = {name: [weight, bias - 1500] for name, (weight, bias) in case["layers"].items()}
    return case.but("logits near -1500", layers=layers)
