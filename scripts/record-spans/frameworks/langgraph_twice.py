"""LangGraph, traced by OpenInference and OpenLLMetry at once."""

from opentelemetry import trace
from opentelemetry.instrumentation.langchain import LangchainInstrumentor

from frameworks import langgraph_openinference as once

LangchainInstrumentor().instrument()

CASES = {name: once.CASES[name] for name in ("healthy", "parallel", "tool_error", "sub_agent")}
flush = once.flush


async def play(name: str, requests: list[str]) -> None:
    with trace.get_tracer("shop").start_as_current_span("handle message"):
        await once.play(name, requests)
