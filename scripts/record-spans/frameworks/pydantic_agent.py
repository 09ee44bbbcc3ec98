"""Pydantic AI, with its own instrumentation."""

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.native_tools import MCPServerTool, WebSearchTool
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset

import cases
import mcp_server
import shop
import tracing

tracing.start()
Agent.instrument_all()

CASES = cases.COMMON | cases.HELD | cases.HOSTED_MCP | cases.MCP | {"held_in_tool": cases.HELD["held"]}
flush = tracing.flush
model = OpenAIResponsesModel(shop.MODEL)


async def researcher(request: str) -> str:
    """Ask the researcher."""
    return (await Agent(model, name="researcher", tools=[shop.search_docs]).run(request)).output


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    raise ToolFailed(shop.REFUSAL)


def toolset(name: str) -> AbstractToolset[None]:
    if name in cases.MCP:
        return MCPToolset(StdioTransport(mcp_server.COMMAND, mcp_server.ARGUMENTS, mcp_server.environment(), keep_alive=False))
    if name == "held_in_tool":  # the call begins, and raises ApprovalRequired
        return FunctionToolset[None]([shop.delete_order]).approval_required()
    return FunctionToolset(
        [shop.lookup_order, shop.refund_order, cancel_order, researcher, Tool(shop.delete_order, requires_approval=True)]
    )


async def play(name: str, requests: list[str]) -> None:
    hosted = {"hosted": WebSearchTool(), "hosted_mcp": MCPServerTool(id="desk", url="http://127.0.0.1/mcp")}
    agent = Agent[None, str | DeferredToolRequests](
        model,
        name="support",
        instructions=shop.INSTRUCTIONS,
        toolsets=[toolset(name)],
        capabilities=[NativeTool(hosted[name])] if name in hosted else [],
        output_type=[str, DeferredToolRequests],
    )
    history: list[ModelMessage] = []
    for request in requests:
        history = (await agent.run(request, message_history=history)).all_messages()
