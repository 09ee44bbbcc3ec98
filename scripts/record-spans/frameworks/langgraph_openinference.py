"""LangGraph, traced by OpenInference."""

import tracing
from openinference.instrumentation.langchain import LangChainInstrumentor

from frameworks import langgraph_agent

tracing.start()
LangChainInstrumentor().instrument()

CASES = langgraph_agent.CASES
play = langgraph_agent.play
flush = tracing.flush
