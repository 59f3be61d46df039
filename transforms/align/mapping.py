"""Learns the mapping from the dictionary's sums. X and Y hold the pairs' vectors as rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..engine.errors import InputError
from .options import AlignOptions, DescentOptions

_SETTLED = 1e-12
# Chosen by four-fold cross-validation on English-French training pairs. The ridge is what makes a
# dictionary of a few hundred pairs work.
_WEIGHTING, _UNDO, _RIDGE = 0.75, 0.25, 0.5


class Sums(NamedTuple):
    """All that any method needs, in a size that does not grow with the dictionary."""

    xx: np.ndarray
    xy: np.ndarray
    yy: np.ndarray
    pairs: int

    @staticmethod
    def of(x: np.ndarray, y: np.ndarray) -> "Sums":
        x, y = x.astype(np.float64), y.astype(np.float64)
        return Sums(x.T @ x, x.T @ y, y.T @ y, len(x))

    @staticmethod
    def add(many: Iterable["Sums"]) -> "Sums":
        return Sums(*map(sum, zip(*many, strict=True)))  # type: ignore[arg-type]

    def loss(self, r: np.ndarray) -> float:
        """‖XR − Y‖² / m"""
        return (
            max(float(np.sum(r * (self.xx @ r - 2 * self.xy)) + np.trace(self.yy)), 0) / self.pairs
        )

    def gradient(self, r: np.ndarray) -> np.ndarray:
        return 2 / self.pairs * (self.xx @ r - self.xy)


class Mapping(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    """The identity, unless the method moves both sides."""
    losses: list[float]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths, lengths, 1)


def prepared(vectors: np.ndarray, mean: np.ndarray, options: AlignOptions) -> np.ndarray:
    """Only `whitened` changes the vectors before it maps them."""
    return unit_length(unit_length(vectors) - mean) if options.method == "whitened" else vectors


def fit(sums: Sums, options: AlignOptions) -> Mapping:
    unmoved = np.eye(len(sums.yy))
    if options.method == "whitened":
        return Mapping(*whitened(sums), [])
    if options.method == "procrustes":
        u, _, vt = np.linalg.svd(sums.xy, full_matrices=False)
        return Mapping(u @ vt, unmoved, [])
    if options.method == "least_squares":
        return Mapping(np.linalg.lstsq(sums.xx, sums.xy)[0], unmoved, [])
    r, losses = descend(sums, options.descent)
    return Mapping(r, unmoved, losses)


def descend(sums: Sums, options: DescentOptions) -> tuple[np.ndarray, list[float]]:
    safe_rate = sums.pairs / (2 * np.linalg.eigvalsh(sums.xx)[-1])
    r = np.zeros_like(sums.xy)
    losses = [sums.loss(r)]
    while len(losses) <= options.max_steps and losses[-1] > options.loss_threshold:
        r -= (options.learning_rate or safe_rate) * sums.gradient(r)
        losses.append(sums.loss(r))
        if not losses[-1] <= losses[-2] + _SETTLED * losses[0]:
            raise InputError(
                f"The loss rose at step {len(losses) - 1}. Set descent.learning_rate below "
                f"{2 * safe_rate:.3g}, or leave it out."
            )
        if losses[-2] - losses[-1] <= _SETTLED * losses[-1]:
            break
    return r, losses


def whitened(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Whiten each side, rotate both together, weight the axes by their correlation, de-whiten."""

    def power(covariance: np.ndarray, exponent: float) -> np.ndarray:
        values, axes = np.linalg.eigh(covariance / sums.pairs)
        ridge = _RIDGE * len(values) / sums.pairs * max(values.mean(), _SETTLED)
        return axes * (np.maximum(values, 0) + ridge) ** exponent @ axes.T

    whiten = [power(sums.xx, -0.5), power(sums.yy, -0.5)]
    correlated = whiten[0] @ sums.xy @ whiten[1] / sums.pairs
    u, correlations, vt = np.linalg.svd(correlated, full_matrices=False)
    source, target = (
        whitening @ axes * correlations**_WEIGHTING @ axes.T @ power(covariance, _UNDO) @ axes @ vt
        for whitening, axes, covariance in zip(whiten, (u, vt.T), (sums.xx, sums.yy), strict=True)
    )
    return source, target
