"""A ticket desk on Bolt for Python. It answers mentions and DMs, and asks before it deletes."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.request import Request, urlopen
from wsgiref.simple_server import make_server

from pydantic_ai import DeferredToolResults
from pydantic_ai.messages import ModelMessage, ToolCallPart
from slack_bolt import Ack, App, Assistant, BoltContext, Respond
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_sdk.models.blocks import ActionsBlock, ButtonElement, SectionBlock

import telemetry
from desk import clerk

Payload = dict[str, Any]


@dataclass
class Plan:
    """A call that waits for its owner's approval."""

    owner: str
    conversation: str
    messages: list[ModelMessage]


# Bolt reads the tokens, and SLACK_API_URL, which points it at the sandbox.
app = App()
assistant = Assistant()
histories: dict[str, list[ModelMessage]] = {}  # by thread, or by DM
plans: dict[str, Plan] = {}  # by the id of the call


@app.use
def let_people_through(body: Payload, next: Callable[[], None]) -> None:
    """Slack puts a bot_id on what a person sends through an app, as the test user does. Assistant drops such messages."""
    event = body.get("event", {})
    if "bot_id" in event and "user" in event and not app.client.users_info(user=event["user"])["user"]["is_bot"]:
        del event["bot_id"]
    next()


def download(file: Payload) -> str:
    with urlopen(Request(file["url_private"], headers={"Authorization": f"Bearer {app.client.token}"})) as response:
        return str(response.read().decode())


def plan_blocks(call: ToolCallPart) -> list[SectionBlock | ActionsBlock]:
    buttons = [ButtonElement(text=label, action_id=label.lower(), value=call.tool_call_id) for label in ("Approve", "Reject")]
    return [SectionBlock(text=f"I plan to delete {call.args_as_dict()['key']}."), ActionsBlock(elements=buttons)]


def answer(event: Payload, thread: str | None) -> None:
    channel = event["channel"]
    in_dm = event.get("channel_type") == "im"
    conversation: str = event.get("thread_ts") or (channel if in_dm else event["ts"])
    text = re.sub(r"^<@\w+>\s*", "", event["text"])
    if text.startswith("Count"):
        app.client.chat_postMessage(channel=channel, thread_ts=thread, text="I have started, and will report back.")
    try:
        prompt = "\n\n".join([text, *map(download, event.get("files", []))])
        speaker = app.client.users_info(user=event["user"])["user"]["name"]
        result = clerk.run_sync(
            prompt,
            instructions=f"You are talking to {speaker}.",
            message_history=histories.get(conversation),
            conversation_id=conversation,
        )
    except Exception:
        app.client.chat_postMessage(channel=channel, thread_ts=thread, text="Something went wrong. Please try again.")
        raise
    if isinstance(result.output, str):
        histories[conversation] = result.all_messages()
        app.client.chat_postMessage(channel=channel, thread_ts=thread, text=result.output)
        return
    [call] = result.output.approvals
    plans[call.tool_call_id] = Plan(event["user"], conversation, result.all_messages())
    app.client.chat_postMessage(channel=channel, thread_ts=thread, text="Shall I go ahead?", blocks=plan_blocks(call))


@assistant.user_message
def on_dm_thread(event: Payload, context: BoltContext) -> None:
    if context.set_status:
        context.set_status("is thinking...")
    answer(event, event["thread_ts"])


app.use(assistant)


@app.event("app_mention")
def on_mention(event: Payload) -> None:
    new_thread = None if os.environ.get("ANSWER_IN") == "channel" else event["ts"]
    answer(event, event.get("thread_ts", new_thread))


@app.event("message")
def on_message(event: Payload) -> None:
    unthreaded_dm = event.get("channel_type") == "im" and "thread_ts" not in event
    if unthreaded_dm and event.get("subtype") in (None, "file_share"):
        answer(event, None)


@app.action(re.compile("approve|reject"))
def on_press(ack: Ack, action: Payload, body: Payload, respond: Respond) -> None:
    ack()
    call = action["value"]
    if call in plans and body["user"]["id"] != plans[call].owner:
        respond("Only the person who asked can decide.", response_type="ephemeral", replace_original=False)
        return
    plan = plans.pop(call, None)
    if plan is None:
        respond("That is already decided.", response_type="ephemeral", replace_original=False)
        return
    decision = DeferredToolResults(approvals={call: action["action_id"] == "approve"})
    result = clerk.run_sync(message_history=plan.messages, deferred_tool_results=decision, conversation_id=plan.conversation)
    histories[plan.conversation] = result.all_messages()
    respond(str(result.output), replace_original=True)


telemetry.start()
# With a signing secret, events arrive over HTTP. Without one, they arrive by socket.
if "SLACK_SIGNING_SECRET" in os.environ:
    make_server("127.0.0.1", int(os.environ.get("PORT", 3000)), SlackRequestHandler(app)).serve_forever()
else:
    SocketModeHandler(app).start()  # type: ignore[no-untyped-call]
