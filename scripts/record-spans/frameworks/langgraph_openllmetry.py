"""LangGraph, traced by OpenLLMetry."""

from opentelemetry.instrumentation.langchain import LangchainInstrumentor

import tracing
from frameworks import langgraph_agent

tracing.start()
LangchainInstrumentor().instrument()

CASES = langgraph_agent.CASES
play = langgraph_agent.play
flush = tracing.flush
