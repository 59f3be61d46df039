"""All that decides a run's splits: its options, and the splits that its files came in."""

from dataclasses import dataclass

from .options import TRAIN, SplitOptions


@dataclass(frozen=True)
class SplitPlan:
    options: SplitOptions
    held_out: tuple[tuple[str, int], ...] = ()
    """Each split that came as files, and their number. These files are read first, in this order,
    so that of two copies the training one is the later."""
    has_other_files: bool = True
    """The rows of these go by the options."""

    @property
    def drawn(self) -> list[str]:
        """The splits that the options fill."""
        options = self.options
        names = {*options.shares, *options.split_by_time.starts}
        return sorted(names) if self.has_other_files else []

    @property
    def names(self) -> list[str]:
        drawn = (name for name in (*self.options.shares, *self.drawn) if name in self.drawn)
        return list(dict.fromkeys([*drawn, *(name for name, _ in reversed(self.held_out))]))

    @property
    def training_split(self) -> str:
        """The split whose words are counted."""
        shares = self.options.shares
        return TRAIN if TRAIN in self.names else max(self.names, key=lambda n: shares.get(n, 0))

    @property
    def goes_by_the_key(self) -> bool:
        """If so, copies land in one split by themselves."""
        return len(self.names) == 1 or not (self.held_out or self.options.split_columns)
