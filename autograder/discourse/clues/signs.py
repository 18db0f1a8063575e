"""Symptoms that attention and the encoder share."""

from ...shared.signs import pair_symptoms

__all__ = ["pair_symptoms"]
