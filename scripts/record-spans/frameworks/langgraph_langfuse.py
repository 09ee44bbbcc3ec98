"""LangGraph, traced by the callback handler of the Langfuse SDK."""

from langfuse import get_client
from langfuse.langchain import CallbackHandler

from frameworks import langgraph_agent

flush = get_client().flush
langgraph_agent.CALLBACKS.append(CallbackHandler())

CASES = langgraph_agent.CASES
play = langgraph_agent.play
