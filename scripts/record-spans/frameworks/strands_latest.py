"""Strands Agents under the newest GenAI conventions, which move its content."""

import os

from frameworks import strands_agent

os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"

CASES = strands_agent.CASES
play = strands_agent.play
flush = strands_agent.flush
