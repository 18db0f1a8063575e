"""Pieces that stand in for a student's own, so that one slip is charged once."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from pa4.kit.probing import Unusable


# BEGIN STAFF
def rough_softmax(own: Callable[[], Any]) -> Callable[..., Tensor]:
    """Make a stand-in for `masked_softmax`. It is nearly a solution, so students do not get it."""

    def stand_in(logits: Tensor, mask: Tensor, dim: int = -1, *extra: Any, **named: Any) -> Any:
        if extra or named:  # Only the student's own function knows what these mean.
            return own()(logits, mask, dim, *extra, **named)
        sizes = zip(mask.shape[::-1], logits.shape[::-1], strict=False)
        if any(1 not in pair and pair[0] != pair[1] for pair in sizes):
            raise Unusable(
                f"masked_softmax got logits of shape {tuple(logits.shape)}, and a mask of shape "
                f"{tuple(mask.shape)}, which does not broadcast to that."
            )
        odds = logits.double().clamp(-650, 650).exp() * (mask != 0)
        total = odds.sum(dim, keepdim=True)
        return (odds / total.where(total > 0, 1)).to(logits.dtype)

    return stand_in


# END STAFF
class StandInGRU(nn.Module):
    """Has the interface of `BiGRU`, and made-up arithmetic."""

    def __init__(self, input_size: int, hidden_size: int, *extra: Any, **named: Any) -> None:
        super().__init__()
        self.mix = nn.Linear(input_size, 2 * hidden_size)

    def forward(self, inputs: Tensor, mask: Tensor, *extra: Any, **named: Any) -> Tensor:
        states: Tensor = self.mix(inputs)
        return (states + (states * mask[..., None]).sum(dim=1, keepdim=True).sin()).tanh()
