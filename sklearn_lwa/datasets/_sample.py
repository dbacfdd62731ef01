"""The sample of posts that ships with the package."""

from importlib.resources import files
from typing import Any

from sklearn_lwa.datasets._base import make_dataset, parse_csv

_DESCRIPTION = """\
About 400 short posts, each labelled with one of six emoji. Most are in English; the rest mix it
with Hindi (in Latin letters or Devanagari) or Spanish. The posts are model-written and
model-labelled: a language model made them up for this package. They serve to try the library out,
and scores on them say nothing about real text."""


def load_sample(*, return_X_y: bool = False) -> Any:
    """Load about 400 posts with six emoji labels, some code-switched. Nothing is downloaded.

    The posts are model-written and model-labelled. Use them to try things out, not to measure.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return ``(data, target)`` alone.

    Returns
    -------
    Bunch
        With ``data`` (a list of texts), ``target`` (an array of emoji), ``target_names`` and
        ``DESCR``.

    Examples
    --------
    >>> from sklearn_lwa.datasets import load_sample
    >>> load_sample().target_names
    ['❤️', '🎉', '😂', '😋', '😡', '😢']
    >>> texts, labels = load_sample(return_X_y=True)
    """
    _header, *rows = parse_csv(files(__package__).joinpath("sample.csv").read_text("utf-8"))
    texts, labels = zip(*rows, strict=True)
    return make_dataset(
        texts,
        labels,
        target_names=sorted(set(labels)),
        description=_DESCRIPTION,
        return_X_y=return_X_y,
    )
