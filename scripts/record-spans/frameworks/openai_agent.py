"""OpenAI's Agents SDK, traced by OpenInference."""

from agents import (
    Agent,
    GuardrailFunctionOutput,
    HostedMCPTool,
    RunContextWrapper,
    Runner,
    TResponseInputItem,
    WebSearchTool,
    function_tool,
    input_guardrail,
    set_trace_processors,
    trace,
)
from agents.mcp import MCPServerStdio
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

import cases
import mcp_server
import shop
import tracing
from cases import Call, Case, Say

set_trace_processors([])  # the SDK's own would send each trace to OpenAI
tracing.start()
OpenAIAgentsInstrumentor().instrument()

CASES = cases.COMMON | cases.HELD | cases.MISTAKES | cases.HOSTED_MCP | cases.MCP
CASES["handoff"] = Case([cases.POLICY], [[Call("transfer_to_researcher", {})], cases.SEARCH, cases.RETURNS])
CASES["guardrail"] = Case([cases.WHERE], [[Say("safe")], cases.LOOKUP, cases.SHIPPED])
flush = tracing.flush
specialist = Agent[None](name="researcher", model=shop.MODEL, tools=[function_tool(shop.search_docs)])


async def researcher(request: str) -> str:
    """Ask the researcher."""
    return str((await Runner.run(specialist, request)).final_output)


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return f'{{"ok": false, "error": "{shop.REFUSAL}"}}'


@input_guardrail(run_in_parallel=False)
async def screen(
    context: RunContextWrapper[None], agent: Agent[None], asked: str | list[TResponseInputItem]
) -> GuardrailFunctionOutput:
    result = await Runner.run(Agent(name="screener", model=shop.MODEL), asked)
    return GuardrailFunctionOutput(result.final_output, tripwire_triggered=result.final_output != "safe")


async def play(name: str, requests: list[str]) -> None:
    agent = Agent[None](name="support", model=shop.MODEL, instructions=shop.INSTRUCTIONS)
    if name in cases.MCP:
        async with MCPServerStdio(
            {"command": mcp_server.COMMAND, "args": mcp_server.ARGUMENTS, "env": mcp_server.environment()},
            name="orders",
            client_session_timeout_seconds=120,
        ) as server:
            await Runner.run(agent.clone(mcp_servers=[server]), requests[0])
        return

    agent.tools = [function_tool(shop.lookup_order), function_tool(shop.refund_order), function_tool(cancel_order)]
    match name:
        case "sub_agent":
            agent.tools.append(function_tool(researcher))
        case _ if name in cases.HELD:
            agent.tools.append(function_tool(shop.delete_order, needs_approval=True))
        case "hosted":
            agent.tools.append(WebSearchTool())
        case "hosted_mcp":
            agent.tools.append(HostedMCPTool({"type": "mcp", "server_label": "desk", "server_url": "http://127.0.0.1/mcp"}))
        case "handoff":
            agent.handoffs.append(specialist)
        case "guardrail":
            agent.input_guardrails.append(screen)
    history: list[TResponseInputItem] = []
    for request in requests:
        result = await Runner.run(agent, [*history, {"role": "user", "content": request}])
        history = result.to_input_list()
    if name in cases.DECIDED:
        state = result.to_state()
        if name == "approved":
            state.approve(result.interruptions[0])
        else:
            state.reject(result.interruptions[0])
        with trace("decision"):  # without which a run that is taken up again has no spans
            await Runner.run(agent, state)
