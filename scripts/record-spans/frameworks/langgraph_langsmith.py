"""LangGraph, traced by LangSmith's OpenTelemetry exporter."""

import os

from langchain_core.tracers.langchain import wait_for_all_tracers

import tracing
from frameworks import langgraph_agent

tracing.start()
os.environ.update(LANGSMITH_TRACING="true", LANGSMITH_TRACING_MODE="otel")

CASES = langgraph_agent.CASES
play = langgraph_agent.play


def flush() -> None:
    wait_for_all_tracers()
    tracing.flush()
