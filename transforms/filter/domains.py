"""Keeps or drops rows by the domain of their address."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..engine.options import Locations
from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    from ..engine.batch import Batch

_LONGEST_HOST = 253


class Domains(Filter):
    allow_domains: Locations = ()
    """Drop a row unless its address is in one of these domains or below it, as `other_domain`. Files of them will do."""
    block_domains: Locations = ()
    """Drop a row whose address is in one of these domains or below it, as `blocked_domain`. Files of them will do."""
    url_column: str = "url"
    """The column of the address, for `filter.allow_domains` and `filter.block_domains`."""

    def input_columns(self) -> list[str]:
        return [self.url_column] if self.allow_domains or self.block_domains else []

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        import polars as pl

        if not self.allow_domains and not self.block_domains:
            return
        hosts = [
            _host_of(str(url or "")) for url in batch.input_column(self.url_column).to_pylist()
        ]

        def lie_in(domains: tuple[str, ...]) -> pl.Series:
            listed = _as_hosts(domains)
            return pl.Series([not listed.isdisjoint(_upwards(h)) for h in hosts], dtype=pl.Boolean)

        yield Verdict("blocked_domain", None, lie_in(self.block_domains))
        if self.allow_domains:
            yield Verdict("other_domain", None, ~lie_in(self.allow_domains))


@functools.lru_cache(maxsize=2)
def _as_hosts(domains: tuple[str, ...]) -> frozenset[str]:
    """A list may have `*.a.org`, `https://a.org/`, comments, or a hosts file's `0.0.0.0 a.org`."""
    entries = (words[-1] for line in domains if (words := line.partition("#")[0].split()))
    return frozenset(_host_of(entry.lstrip("*.")) for entry in entries) - {""}


def _host_of(url: str) -> str:
    host, url = "", url.strip()
    with contextlib.suppress(ValueError):  # A broken address is in no domain.
        host = (urlsplit(url if "//" in url[:20] else f"//{url}").hostname or "")[-_LONGEST_HOST:]
        host = host if host.isascii() else host.encode("idna").decode()
    return host.rstrip(".")


def _upwards(host: str) -> Iterator[str]:
    """`a.b.org` -> `a.b.org`, `b.org`, `org`"""
    while host:
        yield host
        host = host.partition(".")[2]
