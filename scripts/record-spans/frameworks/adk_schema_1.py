"""Google's ADK with the first schema of its telemetry, which has attributes of its own."""

import os

from frameworks import adk_agent

os.environ["ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN"] = "1"
del os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"]

CASES = adk_agent.CASES
play = adk_agent.play
flush = adk_agent.flush
