"""LangChain's agent on LangGraph, which several instrumentors trace."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool, ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

import cases
import shop
from cases import Call, Case, Say

CASES = cases.COMMON | cases.HELD | cases.MISTAKES | cases.HOSTED_MCP
CASES["held_in_tool"] = Case(["Archive order 1042."], [[Call("archive_order", cases.ORDER)]])
CASES["tool_named_agent"] = Case(
    ["Give order 1042 to Kim."], [[Call("assign_agent", cases.ORDER | {"person": "Kim"})], [Say("Kim has order 1042.")]]
)
CALLBACKS: list[BaseCallbackHandler] = []


def model() -> ChatOpenAI:
    return ChatOpenAI(model=shop.MODEL, use_responses_api=True, max_retries=0)


async def researcher(request: str) -> str:
    """Ask the researcher."""
    agent = create_agent(model(), [shop.search_docs], name="researcher")
    return str((await agent.ainvoke({"messages": [HumanMessage(request)]}))["messages"][-1].text)


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    raise ToolException(shop.REFUSAL)


def archive_order(order_id: str) -> str:
    """Archive an order."""
    interrupt(f"Archive order {order_id}?")
    return "archived"


def assign_agent(order_id: str, person: str) -> str:
    """Give an order to a person."""
    return "assigned"


async def play(name: str, requests: list[str]) -> None:
    hosted = {
        "hosted": [{"type": "web_search"}],
        "hosted_mcp": [{"type": "mcp", "server_label": "desk", "server_url": "http://127.0.0.1/mcp"}],
    }
    tools = [
        tool(shop.lookup_order),
        tool(shop.refund_order),
        tool(shop.delete_order),
        tool(researcher),
        tool(archive_order),
        tool(assign_agent),
    ]
    tools.append(StructuredTool.from_function(cancel_order, handle_tool_error=True))
    called = {part.tool for step in CASES[name].steps for part in step if isinstance(part, Call)}
    agent = create_agent(
        model(),
        # Many spans repeat the list of tools, so a short one keeps the fixtures small.
        [*(each for each in tools if each.name in called | {"lookup_order"}), *hosted.get(name, [])],
        name="support",
        system_prompt=shop.INSTRUCTIONS,
        middleware=[HumanInTheLoopMiddleware({"delete_order": True})] if name in cases.HELD else [],
        checkpointer=InMemorySaver(),
    )
    config: RunnableConfig = {"configurable": {"thread_id": "1"}, "callbacks": CALLBACKS}
    for request in requests:
        await agent.ainvoke({"messages": [HumanMessage(request)]}, config)
    if name in cases.DECIDED:
        await agent.ainvoke(Command(resume={"decisions": [{"type": "approve" if name == "approved" else "reject"}]}), config)
