"""Calls what pretrained/bert.py defines. `how` is for `exercise`.

The student's `MultiHeadSelfAttention` is never built, so nothing in model.py is graded here.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pa4.kit.following import Visit, following
from pa4.kit.modules import exercise, rebound, standing_in
from pa4.kit.probing import Program, inject

from ...shared.scratch import from_scratch, norm_from_scratch, refuse_ready_made
from ...shared.stand_ins import StandInAttention
from .calls import two_calls
from .dropping import in_both_modes
from .stand_ins import StandInBlock, StandInEmbeddings, StandInNorm
from .steady import SteadyDraws

FILE = "pretrained/bert.py"
Sizes = Mapping[str, float]
Weights = Mapping[str, Sequence[Tensor]]
ATTENTION = {"MultiHeadSelfAttention": StandInAttention}
IN_A_BLOCK = {**ATTENTION, "LayerNorm": StandInNorm}
IN_THE_STACK = {**IN_A_BLOCK, "Embeddings": StandInEmbeddings, "Block": StandInBlock}
NO_BLOCKS = {"blocks": None} | dict.fromkeys(
    ("is_registered", "is_shared", "is_frozen", "is_altered"), False
)


def normalise(
    program: Program, weights: Weights, x: Tensor, eps: float | None, **how: Any
) -> dict[str, Any]:
    norm = program.find(FILE, "LayerNorm")(x.shape[-1], *([] if eps is None else [eps]))
    with norm_from_scratch():
        return _exercise(program, norm, {"x": x}, inject(norm, weights), **how)


def follow_eps(program: Program, x: Tensor, eps: float, **unused: Any) -> list[list[Any]]:
    """Give the lines of `LayerNorm.forward` that read `self.eps`, the last one first."""
    norm = program.find(FILE, "LayerNorm")(x.shape[-1], eps)
    with following(program) as visits:
        norm(x)
    return [list(visit.place) for visit in visits[::-1] if "self.eps" in visit.reads]


def embed(
    program: Program, sizes: Sizes, weights: Weights, ids: Tensor, segment_ids: Tensor, **how: Any
) -> dict[str, Any]:
    module = _build(program, "Embeddings", sizes, IN_A_BLOCK)
    _replace(module, ("norm",), StandInNorm, sizes["hidden_size"])
    given = {"ids": ids, "segment_ids": segment_ids}
    return _exercise(program, module, given, inject(module, weights), **how)


def transform(
    program: Program, sizes: Sizes, weights: Weights, x: Tensor, mask: Tensor | None, **how: Any
) -> dict[str, Any]:
    block = _build(program, "Block", sizes, IN_A_BLOCK)
    _replace(block, ("attention_norm", "output_norm"), StandInNorm, x.shape[-1])
    _replace(block, ("attention",), StandInAttention, x.shape[-1], sizes["heads"])
    return _exercise(program, block, {"x": x, "mask": mask}, inject(block, weights), **how)


def encode(
    program: Program,
    sizes: Sizes,
    weights: Weights,
    blocks: Sequence[Weights],
    ids: Tensor,
    segment_ids: Tensor,
    own: bool = False,
    **how: Any,
) -> dict[str, Any]:
    """With `own`, the program's embeddings and blocks are used, and only attention stands in."""
    bert = _stack(program, sizes, own)
    pieces = {"the embeddings": inject(bert.embeddings, weights)}
    for number, (block, values) in enumerate(zip(bert.blocks, blocks, strict=True)):
        pieces[f"block {number}"] = inject(block, values)
    # One weight speaks for each piece, since a stand-in's own names would mean nothing.
    parameters = {name: next(iter(piece.values())) for name, piece in pieces.items()}
    reply = _exercise(program, bert, {"ids": ids, "segment_ids": segment_ids}, parameters, **how)
    return reply | {key: _stacked(reply[key]) for key in ("returned", "again") if key in reply}


def follow_forward(
    program: Program, sizes: Sizes, ids: Tensor, segment_ids: Tensor, **unused: Any
) -> list[dict[str, Any]]:
    """Give the lines of `Bert.forward` that run, each with the numbers of the blocks it calls."""
    bert, called = _stack(program, sizes, own=False), list[int]()
    for number, block in enumerate(bert.blocks):
        block.register_forward_hook(lambda *call, number=number: called.append(number))
    with from_scratch(), following(program, lambda: len(called)) as visits:
        bert.eval()(ids, segment_ids)
    return [
        {
            "place": list(each.place),
            "inside": each.inside,
            "counts": _counts(each),
            "blocks": called[each.before : each.after],
        }
        for each in visits
    ]


def survey(program: Program, sizes: Sizes) -> dict[str, Any]:
    """Say what `Bert.__init__` leaves in `self.blocks`."""
    with from_scratch():
        return _survey(_build(program, "Bert", sizes, IN_THE_STACK))


def follow_init(program: Program, sizes: Sizes) -> list[dict[str, Any]]:
    """Give the lines of `Bert.__init__` that run once the embeddings are there."""
    bert_class, architecture = program.find(FILE, "Bert"), _architecture(program, sizes)
    bert = bert_class.__new__(bert_class)

    def read() -> dict[str, Any] | None:
        return _survey(bert) if hasattr(bert, "embeddings") else None

    with _standing_in(program, bert_class, IN_THE_STACK), following(program, read) as visits:
        bert.__init__(architecture)
    return [
        {"place": list(visit.place), "counts": _counts(visit), "found": visit.after}
        | {"changes_blocks": visit.before != visit.after}
        for visit in visits
        if visit.before
    ]


def _counts(visit: Visit) -> list[list[Any]]:
    """Give the lines outside any loop that set a number or a list on which a line depends."""
    feeders = (each for each in visit.upstream() if each.made and not each.inside)
    return [[each.made, *each.place] for each in feeders]


def _architecture(program: Program, sizes: Sizes) -> Any:
    return program.find(FILE, "Architecture")(**sizes)


def _build(program: Program, name: str, sizes: Sizes, stand_ins: Mapping[str, Any]) -> Any:
    module_class = program.find(FILE, name)
    with _standing_in(program, module_class, stand_ins):
        return module_class(_architecture(program, sizes))


@contextmanager
def _standing_in(
    program: Program, module_class: Any, stand_ins: Mapping[str, Any]
) -> Iterator[None]:
    """The attention is replaced however it was imported: by its name, an alias or its file."""
    aliases = _aliases_of_attention(program.sources.get(FILE, ""))
    names = {**stand_ins, **dict.fromkeys(aliases, StandInAttention)}
    with standing_in(module_class, names), rebound(vars(program.load("model.py")), ATTENTION):
        yield


@lru_cache(maxsize=1)
def _aliases_of_attention(text: str) -> list[str]:
    return re.findall(r"\bMultiHeadSelfAttention as (\w+)", text)


def _stack(program: Program, sizes: Sizes, own: bool) -> Any:
    bert = _build(program, "Bert", sizes, ATTENTION if own else IN_THE_STACK)
    architecture = _architecture(program, sizes)
    # A slip in __init__ has a check of its own, so forward gets the blocks that it was promised.
    is_sound = _survey(bert) == {**NO_BLOCKS, "is_registered": True, "blocks": sizes["layers"]}
    if not is_sound or not (own or all(type(each) is StandInBlock for each in bert.blocks)):
        for block in _listed(bert) or ():
            refuse_ready_made(block)
        bert.blocks = nn.ModuleList()
        while len(bert.blocks) < sizes["layers"]:
            bert.blocks.append(
                _build(program, "Block", sizes, ATTENTION) if own else StandInBlock(architecture)
            )
    if not own:
        _replace(bert, ("embeddings",), StandInEmbeddings, architecture)
    for block in bert.blocks:
        _replace(block, ("attention",), StandInAttention, sizes["hidden_size"], sizes["heads"])
    return bert


def _replace(module: nn.Module, names: Sequence[str], stand_in: type, *arguments: Any) -> None:
    """An __init__ may have reached the student's own piece under another name."""
    for name in names:
        if type(own := getattr(module, name, None)) is not stand_in:
            refuse_ready_made(own)
            setattr(module, name, stand_in(*arguments))


def _listed(bert: nn.Module) -> list[Any] | None:
    blocks = getattr(bert, "blocks", None)
    return (
        list(blocks) if isinstance(blocks, nn.ModuleList | nn.Sequential | list | tuple) else None
    )


def _survey(bert: nn.Module) -> dict[str, Any]:
    blocks = _listed(bert)
    if blocks is None or not all(map(_is_block, blocks)):
        return NO_BLOCKS
    weights = [weight for block in blocks for weight in block.parameters()]
    stand_ins = [block for block in blocks if isinstance(block, StandInBlock)]
    # The attention's stand-in has no weights, so it counts as one.
    owned = [*weights, *(block.attention for block in stand_ins)]
    architecture = getattr(bert, "architecture", None)
    return {
        "is_registered": isinstance(bert.blocks, nn.Module),
        "blocks": len(blocks),
        "is_shared": len(set(map(id, owned))) < len(owned),
        "is_frozen": not all(each.requires_grad for each in (*weights, *bert.parameters())),
        "is_altered": any(architecture not in (None, each.architecture) for each in stand_ins),
    }


def _is_block(entry: object) -> bool:
    return any(kind is StandInBlock or kind.__name__ == "Block" for kind in type(entry).__mro__)


def _stacked(returned: Any) -> Any:
    """A list, a tuple and one tensor are all accepted, so checks see one tensor."""
    match returned:
        case (output, [np.ndarray() as first, *_] as layers):
            if all(isinstance(each, np.ndarray) and each.shape == first.shape for each in layers):
                return [output, np.stack(layers)]
    return returned


def _exercise(
    program: Program,
    module: nn.Module,
    given: Mapping[str, Tensor | None],
    parameters: Mapping[str, Tensor],
    real_draws: bool = False,
    no_grad: bool = False,
    **how: Any,
) -> dict[str, Any]:
    draws: AbstractContextManager[Any] = nullcontext()
    if how.get("training") or how.get("seasoned"):
        draws = SteadyDraws()
    with from_scratch(), torch.set_grad_enabled(not no_grad):
        if real_draws:
            return {"calls": [in_both_modes(module, given) for _ in range(2)]}
        if "later" in how:
            return two_calls(program, module, given, **how)
        with draws:
            return exercise(module, given, parameters, **how)
