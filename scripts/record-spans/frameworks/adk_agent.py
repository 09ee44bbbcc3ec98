"""Google's Agent Development Kit, with its own instrumentation."""

import os

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.google_search_tool import google_search
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from google.genai.types import FunctionResponse, Part, UserContent
from mcp import StdioServerParameters

import cases
import mcp_server
import shop
import tracing
from cases import Call, Case

os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
tracing.start()

CASES = cases.COMMON | cases.HELD | cases.MISTAKES | cases.MCP
CASES["handoff"] = Case([cases.POLICY], [[Call("transfer_to_agent", {"agent_name": "researcher"})], cases.SEARCH, cases.RETURNS])
flush = tracing.flush
MODEL = "gemini-2.5-scripted"  # the name picks the client
CONFIRMATION = "adk_request_confirmation"


def cancel_order(order_id: str) -> dict[str, str]:
    """Cancel an order."""
    return {"status": "error", "error": shop.REFUSAL}


async def play(name: str, requests: list[str]) -> None:
    researcher = LlmAgent(name="researcher", model=MODEL, tools=[shop.search_docs])
    agent = LlmAgent(
        name="support",
        model=MODEL,
        instruction=shop.INSTRUCTIONS,
        tools=[shop.lookup_order, shop.refund_order, cancel_order],
        sub_agents=[researcher] if name == "handoff" else [],
    )
    match name:
        case "sub_agent":
            agent.tools.append(AgentTool(researcher))
        case _ if name in cases.HELD:
            agent.tools.append(FunctionTool(shop.delete_order, require_confirmation=True))
        case "hosted":
            agent.tools = [google_search]
        case _ if name in cases.MCP:
            server = StdioServerParameters(command=mcp_server.COMMAND, args=mcp_server.ARGUMENTS, env=mcp_server.environment())
            agent.tools = [McpToolset(connection_params=StdioConnectionParams(server_params=server, timeout=120))]
    async with InMemoryRunner(agent, app_name="shop") as runner:
        session = await runner.session_service.create_session(app_name="shop", user_id="customer")

        async def say(part: Part) -> list[str | None]:
            """Returns the ids of the requests for confirmation."""
            events = runner.run_async(user_id="customer", session_id=session.id, new_message=UserContent([part]))
            return [call.id async for event in events for call in event.get_function_calls() if call.name == CONFIRMATION]

        for request in requests:
            waiting = await say(Part(text=request))
        if name in cases.DECIDED:
            decision = FunctionResponse(id=waiting[0], name=CONFIRMATION, response={"confirmed": name == "approved"})
            await say(Part(function_response=decision))
