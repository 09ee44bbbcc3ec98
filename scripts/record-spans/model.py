"""A step of a script, as OpenAI's Responses API and the Gemini API would send it."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

from cases import Call, HostedCall, Say, Step, WebSearch
from shop import MODEL

Wire = dict[str, Any]
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
serials = count(1)


def is_cut_off(step: Step) -> bool:
    return any(isinstance(part, Say) and part.cut_off for part in step)


def openai_item(part: Say | Call | WebSearch | HostedCall) -> Wire:
    serial = next(serials)
    item: Wire = {"id": f"item_{serial}", "status": "completed"}
    match part:
        case Say(text, cut_off):
            content = [{"type": "output_text", "text": text, "annotations": []}]
            item |= {"type": "message", "role": "assistant", "content": content}
            if cut_off:
                item["status"] = "incomplete"
        case Call(tool, arguments):
            item |= {"type": "function_call", "call_id": f"call_{serial}", "name": tool, "arguments": json.dumps(arguments)}
        case WebSearch(query):
            item |= {"type": "web_search_call", "action": {"type": "search", "query": query}}
        case HostedCall(tool, arguments, output):
            item |= {
                "type": "mcp_call",
                "server_label": "desk",
                "name": tool,
                "arguments": json.dumps(arguments),
                "output": output,
            }
    return item


def openai_response(step: Step) -> Wire:
    return {
        "id": f"resp_{next(serials)}",
        "object": "response",
        "created_at": 1790000000,
        "model": MODEL,
        "status": "incomplete" if is_cut_off(step) else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut_off(step) else None,
        "output": [openai_item(part) for part in step],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def openai_events(step: Step) -> Iterator[Wire]:
    response = openai_response(step)
    yield {"type": "response.created", "response": response | {"status": "in_progress", "output": []}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        if item["type"] == "message":
            yield place | {"type": "response.output_text.delta", "content_index": 0, "delta": item["content"][0]["text"]}
        if item["type"] == "function_call":
            yield place | {"type": "response.function_call_arguments.done", "arguments": item["arguments"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response." + response["status"], "response": response}


def gemini_response(step: Step) -> Wire:
    parts: list[Wire] = []
    candidate: Wire = {"content": {"role": "model", "parts": parts}, "finishReason": "MAX_TOKENS" if is_cut_off(step) else "STOP"}
    for part in step:
        match part:
            case Say(text):
                parts.append({"text": text})
            case Call(tool, arguments):
                parts.append({"functionCall": {"name": tool, "args": arguments}})
            case WebSearch(query):
                candidate["groundingMetadata"] = {"webSearchQueries": [query]}
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": MODEL}
