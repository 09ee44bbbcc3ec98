"""Google's ADK as it comes, which records no message, argument or result."""

import os

from frameworks import adk_agent

del os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"]

CASES = {name: adk_agent.CASES[name] for name in ("healthy", "no_tools", "tool_throws")}
play = adk_agent.play
flush = adk_agent.flush
