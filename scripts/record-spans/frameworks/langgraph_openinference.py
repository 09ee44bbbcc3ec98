"""LangGraph, traced by OpenInference."""

from openinference.instrumentation.langchain import LangChainInstrumentor

import tracing
from frameworks import langgraph_agent

tracing.start()
LangChainInstrumentor().instrument()

CASES = langgraph_agent.CASES
play = langgraph_agent.play
flush = tracing.flush
