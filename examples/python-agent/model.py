"""A scripted model, so that the example needs no key and always answers alike.

To use a real one, give its name in place of `scripted` in desk.py.
"""

import re

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import AgentInfo, FunctionModel


def next_part(messages: list[ModelMessage], instructions: str) -> TextPart | ToolCallPart:
    parts = [part for message in messages for part in message.parts]
    if isinstance(parts[-1], ToolReturnPart):
        return TextPart("I left the ticket alone." if parts[-1].outcome == "denied" else str(parts[-1].content))

    asked = [str(part.content) for part in parts if isinstance(part, UserPromptPart)][-1]
    said = " ".join(str(part.content) for part in parts if isinstance(part, UserPromptPart | TextPart))
    keys = re.findall(r"OPS-\d+", said)
    if errors := re.findall(r"^ERROR (.*)", asked, re.MULTILINE):
        return TextPart(f"The log's first error is: {errors[0]}")
    if product := re.search(r"(\d+) times (\d+)", asked):
        return TextPart(f"That is {int(product[1]) * int(product[2])}.")
    if title := re.search(r'ticket called "(.+)"', asked):
        return ToolCallPart("create_ticket", {"title": title[1]})
    if "Who am I" in asked and (speaker := re.search(r"talking to (.+)", instructions)):
        return TextPart(f"You are {speaker[1]}")
    if "Count" in asked:
        return ToolCallPart("count_tickets")
    if keys:
        return ToolCallPart("delete_ticket" if "Delete" in asked else "get_ticket", {"key": keys[-1]})
    return TextPart("I am Clerk. Ask me about a ticket.")


async def respond(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    return ModelResponse(parts=[next_part(messages, info.instructions or "")])


scripted = FunctionModel(respond, model_name="scripted")
