"""Operational logs: JSON lines on standard error, each with its run id. They hold no question and no data."""

import logging
import os
import sys

import structlog


def configure_logs() -> None:
    level = logging.getLevelNamesMapping().get(os.environ.get("ASKTRAIL_LOG", "").upper(), logging.WARNING)
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
