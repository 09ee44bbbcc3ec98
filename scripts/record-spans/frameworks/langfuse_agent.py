"""A plain agent loop on OpenAI's client, traced by the Langfuse SDK."""

import importlib
import json
from collections.abc import Callable

from langfuse import get_client, observe
from openai import OpenAI
from openai.types.responses import ResponseInputParam

import cases
import shop

importlib.import_module("langfuse.openai")  # which instruments OpenAI's client

# In "untyped_tool" the tool has a plain @observe, and so its span does not say that it is one.
CASES = cases.COMMON | cases.HOSTED_MCP | {"untyped_tool": cases.COMMON["healthy"]}
flush = get_client().flush
client = OpenAI(max_retries=0)
Tools = dict[str, Callable[..., object]]


def answer(history: ResponseInputParam, tools: Tools) -> str:
    while True:
        response = client.responses.create(model=shop.MODEL, instructions=shop.INSTRUCTIONS, input=history)
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            history.append({"role": "assistant", "content": response.output_text})
            return response.output_text
        for call in calls:
            try:
                output = json.dumps(tools[call.name](**json.loads(call.arguments)))
            except RuntimeError as error:
                output = str(error)
            history.append({"type": "function_call", "call_id": call.call_id, "name": call.name, "arguments": call.arguments})
            history.append({"type": "function_call_output", "call_id": call.call_id, "output": output})


@observe(as_type="agent")
def researcher(request: str) -> str:
    return answer([{"role": "user", "content": request}], {"search_docs": observe(as_type="tool")(shop.search_docs)})


@observe(as_type="tool")
def cancel_order(order_id: str) -> str:
    get_client().update_current_span(level="ERROR", status_message=shop.REFUSAL)
    return shop.REFUSAL


async def play(name: str, requests: list[str]) -> None:
    history: ResponseInputParam = []
    tools: Tools = {
        "lookup_order": observe(as_type=None if name == "untyped_tool" else "tool")(shop.lookup_order),
        "refund_order": observe(as_type="tool")(shop.refund_order),
        "cancel_order": cancel_order,
        "researcher": researcher,
    }

    @observe(as_type="agent")
    def support(request: str) -> str:
        history.append({"role": "user", "content": request})
        return answer(history, tools)

    for request in requests:
        support(request)
