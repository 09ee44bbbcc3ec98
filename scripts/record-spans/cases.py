"""What the user asks in each case, and what the scripted model answers, step by step."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Say:
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, str]


@dataclass(frozen=True)
class WebSearch:
    """A search that the model's provider runs."""

    query: str


@dataclass(frozen=True)
class HostedCall:
    """A call that the model's provider makes to an MCP server."""

    tool: str
    arguments: dict[str, str]
    output: str


# A step is one answer of the model. An empty one is a failure of the model's server.
Step = list[Say | Call | WebSearch | HostedCall]


@dataclass(frozen=True)
class Case:
    requests: list[str]
    steps: list[Step]


ORDER = {"order_id": "1042"}
WHERE = "Where is order 1042?"
POLICY = "What is the policy on returns?"
LOOKUP: Step = [Call("lookup_order", ORDER)]
SHIPPED: Step = [Say("Order 1042 has shipped.")]
SEARCH: Step = [Call("search_docs", {"query": "returns"})]
RETURNS: Step = [Say("Returns are free for 30 days.")]
CANCEL = Case(["Cancel order 1042."], [[Call("cancel_order", ORDER)], [Say("I could not cancel order 1042.")]])

COMMON = {
    "healthy": Case([WHERE], [LOOKUP, SHIPPED]),
    "no_tools": Case(["Who are you?"], [[Say("I am the shop's assistant.")]]),
    "follow_up": Case(
        [WHERE, "And order 1043?"],
        [LOOKUP, SHIPPED, [Call("lookup_order", {"order_id": "1043"})], [Say("Order 1043 has shipped.")]],
    ),
    "sub_agent": Case([POLICY], [[Call("researcher", {"request": "Find the policy."})], SEARCH, RETURNS, RETURNS]),
    "tool_throws": Case(["Refund order 1042."], [[Call("refund_order", ORDER)], [Say("I could not refund order 1042.")]]),
    "tool_error": CANCEL,
    "parallel": Case(
        ["Where are orders 1042 and 1043?"],
        [[*LOOKUP, Call("lookup_order", {"order_id": "1043"})], [Say("Both have shipped.")]],
    ),
    "hosted": Case(["Is the port on strike?"], [[WebSearch("port strike"), Say("The port is open.")]]),
    "model_fails": Case([WHERE], [LOOKUP, []]),
    "cut_off": Case([WHERE], [LOOKUP, [Say("Order 1042 has", cut_off=True)]]),
}
DELETE: Step = [Call("delete_order", ORDER)]
# In these cases a person decides, and the agent goes on in a second trace.
DECIDED = {
    "approved": Case(["Delete order 1042."], [LOOKUP, DELETE, [Say("Order 1042 is deleted.")]]),
    "rejected": Case(["Delete order 1042."], [LOOKUP, DELETE, [Say("Order 1042 stays.")]]),
}
HELD = DECIDED | {"held": Case(["Delete order 1042."], [DELETE])}
# In these cases the framework turns down the model's first call.
MISTAKES = {
    "bad_arguments": Case([WHERE], [[Call("lookup_order", {"order": "1042"})], LOOKUP, SHIPPED]),
    "unknown_tool": Case([WHERE], [[Call("find_order", ORDER)], LOOKUP, SHIPPED]),
}
HOSTED_MCP = {
    "hosted_mcp": Case(["Close ticket 7."], [[HostedCall("close_ticket", {"ticket": "7"}, "closed"), Say("Ticket 7 is closed.")]])
}
# In these cases the tools are those of mcp_server.py.
MCP = {"mcp_healthy": COMMON["healthy"], "mcp_error": CANCEL}
