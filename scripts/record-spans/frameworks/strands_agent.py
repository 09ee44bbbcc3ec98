"""Strands Agents, with its own instrumentation."""

from mcp import StdioServerParameters, stdio_client
from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.models.openai_responses import OpenAIResponsesModel
from strands.telemetry import StrandsTelemetry
from strands.tools.mcp import MCPClient
from strands.types.interrupt import InterruptResponseContent

import cases
import mcp_server
import shop
import tracing

StrandsTelemetry().setup_otlp_exporter()

CASES = cases.COMMON | cases.HELD | cases.MISTAKES | cases.MCP
flush = tracing.flush
model = OpenAIResponsesModel(model_id=shop.MODEL)


async def researcher(request: str) -> str:
    """Ask the researcher."""
    agent = Agent(model, name="researcher", tools=[tool(shop.search_docs)], callback_handler=None)
    return str(await agent.invoke_async(request))


def cancel_order(order_id: str) -> dict[str, object]:
    """Cancel an order."""
    return {"status": "error", "content": [{"text": shop.REFUSAL}]}


def hold_deletes(event: BeforeToolCallEvent) -> None:
    if event.tool_use["name"] == "delete_order" and event.interrupt("approval", reason="Delete the order?") != "approved":
        event.cancel_tool = True


async def play(name: str, requests: list[str]) -> None:
    server = StdioServerParameters(command=mcp_server.COMMAND, args=mcp_server.ARGUMENTS, env=mcp_server.environment())
    own = [tool(shop.lookup_order), tool(shop.refund_order), tool(shop.delete_order), tool(cancel_order), tool(researcher)]
    agent = Agent(
        OpenAIResponsesModel(model_id=shop.MODEL, params={"tools": [{"type": "web_search"}]}) if name == "hosted" else model,
        name="support",
        system_prompt=shop.INSTRUCTIONS,
        tools=[MCPClient(lambda: stdio_client(server), startup_timeout=120)] if name in cases.MCP else [*own],
        callback_handler=None,
    )
    agent.hooks.add_callback(BeforeToolCallEvent, hold_deletes)
    try:
        for request in requests:
            result = await agent.invoke_async(request)
        if name in cases.DECIDED and result.interrupts:
            decision = InterruptResponseContent(interruptResponse={"interruptId": result.interrupts[0].id, "response": name})
            await agent.invoke_async([decision])
    finally:
        agent.cleanup()
