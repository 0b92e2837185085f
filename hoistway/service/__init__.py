"""Simulations over HTTP and WebSocket. It needs the `serve` extra, and an ASGI server that runs on trio."""

from hoistway.extras import needs

with needs("serve"):
    from hoistway.service.app import open_service
    from hoistway.service.settings import Settings

__all__ = ["Settings", "open_service"]
