"""Debugging from a recorded trace."""

from hoistway.tracing.trace import IncompleteTraceWarning, Trace, open_trace

__all__ = ["IncompleteTraceWarning", "Trace", "open_trace"]
