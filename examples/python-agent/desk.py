"""The agent itself, on Pydantic AI: it reads and files tickets, and deletes one only once that is approved."""

import time

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.exceptions import ToolFailed

import tickets
from model import scripted

clerk = Agent[None, str | DeferredToolRequests](
    scripted,
    name="clerk",
    instructions="You are Clerk. Look up, file and delete tickets.",
    output_type=[str, DeferredToolRequests],
)


@clerk.tool_plain
def get_ticket(key: str) -> str:
    """Look up a ticket."""
    title = tickets.title_of(key)
    if title is None:
        raise ToolFailed(f"There is no ticket {key}.")
    return f"{key} is called {title}."


@clerk.tool_plain
def create_ticket(title: str) -> str:
    """File a ticket."""
    return f"I filed {tickets.add(title)}."


@clerk.tool_plain(requires_approval=True)
def delete_ticket(key: str) -> str:
    """Delete a ticket."""
    tickets.delete(key)
    return f"I deleted {key}."


@clerk.tool_plain
def count_tickets() -> str:
    """Count all tickets, which takes a while."""
    time.sleep(3)
    return f"The count is finished: {len(tickets.query('SELECT title FROM tickets'))} tickets."
