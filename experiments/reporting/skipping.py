"""Skips the outputs and panels that the scores do not support, and states the reason."""

from collections.abc import Callable, Mapping


class SkippedOutputError(Exception):
    """Raised by a builder whose input is insufficient. The message is the reason."""


def build_available[T](builders: Mapping[str, Callable[[], T]]) -> tuple[dict[str, T], list[str]]:
    """Return the results by name, and a message for each distinct reason for skipping."""
    results = {}
    skipped: dict[str, list[str]] = {}
    for name, build in builders.items():
        try:
            results[name] = build()
        except SkippedOutputError as error:
            skipped.setdefault(str(error), []).append(name)
    return results, [f"{', '.join(names)}: {reason}" for reason, names in skipped.items()]
