"""The platforms whose records are known by their shape. A new one is added here."""

from .bluesky import BLUESKY
from .mastodon import MASTODON
from .reddit import REDDIT
from .telegram import TELEGRAM
from .twitter import TWITTER

PLATFORMS = (BLUESKY, MASTODON, REDDIT, TELEGRAM, TWITTER)
