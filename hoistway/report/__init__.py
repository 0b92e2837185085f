"""A report to hand to a client, and its figures. It needs the `report` extra."""

from hoistway.extras import needs

with needs("report"):
    from hoistway.report.document import figures, to_html, write_report

__all__ = ["figures", "to_html", "write_report"]
