"""The tools that every framework's agent has."""

INSTRUCTIONS = "Help the shop's customers."
MODEL = "scripted"
REFUSAL = "the order has already shipped"


def lookup_order(order_id: str) -> dict[str, str]:
    """Look up an order."""
    return {"order_id": order_id, "state": "shipped"}


def refund_order(order_id: str) -> dict[str, str]:
    """Refund an order."""
    raise RuntimeError("the payment service is down")


def delete_order(order_id: str) -> dict[str, str]:
    """Delete an order."""
    return {"order_id": order_id, "state": "deleted"}


def search_docs(query: str) -> str:
    """Search the shop's documents."""
    return "Returns are free for 30 days."
