"""Pydantic AI, with its own instrumentation."""

from dataclasses import dataclass

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool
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
from cases import Call, Case

tracing.start()
Agent.instrument_all()

CASES = cases.COMMON | cases.HELD | cases.MISTAKES | cases.HOSTED_MCP | cases.MCP
CASES["held_in_tool"] = cases.HELD["held"]
CASES["structured"] = Case([cases.WHERE], [cases.LOOKUP, [Call("final_result", {"state": "shipped"})]])
flush = tracing.flush
model = OpenAIResponsesModel(shop.MODEL)


@dataclass
class Order:
    state: str


async def researcher(request: str) -> str:
    """Ask the researcher."""
    return (await Agent(model, name="researcher", tools=[shop.search_docs]).run(request)).output


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    raise ToolFailed(shop.REFUSAL)


def toolset(name: str) -> AbstractToolset[None]:
    if name in cases.MCP:
        server = StdioTransport(mcp_server.COMMAND, mcp_server.ARGUMENTS, mcp_server.environment(), keep_alive=False)
        return MCPToolset(server, init_timeout=120)
    if name == "held_in_tool":  # the call begins, and raises ApprovalRequired
        return FunctionToolset[None]([shop.delete_order]).approval_required()
    return FunctionToolset(
        [shop.lookup_order, shop.refund_order, cancel_order, researcher, Tool(shop.delete_order, requires_approval=True)]
    )


async def play(name: str, requests: list[str]) -> None:
    hosted = {"hosted": WebSearchTool(), "hosted_mcp": MCPServerTool(id="desk", url="http://127.0.0.1/mcp")}
    agent = Agent[None, str | Order | DeferredToolRequests](
        model,
        name="support",
        instructions=shop.INSTRUCTIONS,
        toolsets=[toolset(name)],
        capabilities=[NativeTool(hosted[name])] if name in hosted else [],
        output_type=[Order if name == "structured" else str, DeferredToolRequests],
    )
    history: list[ModelMessage] = []
    for request in requests:
        result = await agent.run(request, message_history=history)
        history = result.all_messages()
    if name in cases.DECIDED and isinstance(result.output, DeferredToolRequests):
        decision = DeferredToolResults(approvals={result.output.approvals[0].tool_call_id: name == "approved"})
        await agent.run(message_history=history, deferred_tool_results=decision)
