"""Joining callers' feeds into one, and giving each caller its own rows back."""

from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from service.artifact import OFFSETS_SUFFIX, Array, Artifact, Share, Tensors

Empty = Callable[[tuple[int, ...], np.dtype[Any]], Array]


def merge_key(artifact: Artifact, feed: Tensors) -> Hashable | None:
    """Feeds with equal keys may run as one batch. None means that this feed must run alone."""
    index = artifact.plan_index(feed)
    if artifact.plans[index].merging is None:
        return None
    rows = count_rows(artifact, feed)
    if not all(x.size and _samples(feed, name) == rows for name, x in feed.items()):
        return None
    return index, *(feed[spec.name].shape[1:] for spec in artifact.inputs)


def count_rows(artifact: Artifact, feed: Tensors) -> int:
    """How many samples a mergeable feed adds to a batch. A sequence is one sample."""
    return _samples(feed, artifact.inputs[0].name)


def merge(artifact: Artifact, feeds: Sequence[Tensors], empty: Empty = np.empty) -> Tensors:
    return {spec.name: _joined(feeds, spec.name, empty) for spec in artifact.inputs}


def split(artifact: Artifact, feeds: Sequence[Tensors], outputs: Tensors) -> list[Tensors]:
    """Each feed's share of the `outputs` of `merge(feeds)`."""
    samples = list(accumulate((count_rows(artifact, feed) for feed in feeds), initial=0))
    answers: list[Tensors] = [{} for _ in feeds]
    for name, share in shares(artifact, feeds[0]).items():
        if share.kind == "whole" or is_minus_one(share, outputs):
            pieces = [outputs[name]] * len(feeds)
        else:
            pieces = _pieces(share, outputs[name], samples, _edges(share, feeds, outputs, samples))
        for answer, piece in zip(answers, pieces, strict=True):
            answer[name] = piece
    return answers


def shares(artifact: Artifact, feed: Tensors) -> dict[str, Share]:
    merging = artifact.plans[artifact.plan_index(feed)].merging
    assert merging is not None
    return merging.outputs


def is_minus_one(share: Share, outputs: Tensors) -> bool:
    """Whether a detector of Paddle 1.x has found nothing. Its detections have six columns."""
    rows = (share.offsets or "").removesuffix(OFFSETS_SUFFIX)
    return share.minus_one_if_empty and outputs[rows].shape == (1, 1)


def is_offsets(feed: Tensors, name: str) -> bool:
    return name.endswith(OFFSETS_SUFFIX) and name.removesuffix(OFFSETS_SUFFIX) in feed


def cut_offsets(offsets: Array, start: int, end: int) -> Array:
    cut: Array = offsets[start : end + 1] - offsets[start]
    return cut


def join_offsets(pieces: Sequence[Array]) -> Array:
    return np.concatenate([[0], *map(np.diff, pieces)]).cumsum().astype(pieces[0].dtype)


def _joined(feeds: Sequence[Tensors], name: str, empty: Empty = np.empty) -> Array:
    pieces = [feed[name] for feed in feeds]
    if is_offsets(feeds[0], name):
        return join_offsets(pieces)
    shape = (sum(map(len, pieces)), *pieces[0].shape[1:])
    return np.concatenate(pieces, out=empty(shape, pieces[0].dtype))


def _samples(feed: Tensors, name: str) -> int:
    if (offsets := feed.get(name + OFFSETS_SUFFIX)) is not None:
        return len(offsets) - 1
    return len(feed[name]) - is_offsets(feed, name)


def _edges(
    share: Share, feeds: Sequence[Tensors], outputs: Tensors, samples: list[int]
) -> list[int]:
    """Where each caller's rows start, and then where the last one's end."""
    if share.counts is not None:
        offsets = np.concatenate([[0], outputs[share.counts].cumsum()])
    elif share.offsets is not None:
        offsets = (
            outputs[share.offsets] if share.offsets in outputs else _joined(feeds, share.offsets)
        )
    else:
        return samples
    return list(offsets[samples].tolist())


def _pieces(share: Share, output: Array, samples: list[int], edges: list[int]) -> list[Array]:
    if share.kind == "offsets":
        pieces = [cut_offsets(output, start, end) for start, end in pairwise(samples)]
    else:
        each = output.shape[share.axis] // max(edges[-1], 1)
        before = (slice(None),) * share.axis
        pieces = [
            np.ascontiguousarray(output[(*before, slice(start * each, end * each))])
            for start, end in pairwise(edges)
        ]
    if not share.minus_one_if_empty:
        return pieces
    nothing = np.array([0, 1] if share.kind == "offsets" else [[-1]], output.dtype)
    return [
        x if end > start else nothing
        for x, (start, end) in zip(pieces, pairwise(edges), strict=True)
    ]
