"""An MCP server on standard input and output, which exports its own spans."""

import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

import shop
import tracing

COMMAND = sys.executable
ARGUMENTS = [__file__]


def environment() -> dict[str, str]:
    return {**os.environ, "OTEL_SERVICE_NAME": "orders-mcp", "OTEL_BSP_SCHEDULE_DELAY": "10"}


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    raise ToolError(shop.REFUSAL)


if __name__ == "__main__":
    tracing.start()
    server = MCPServer("orders", log_level="CRITICAL")
    server.add_tool(shop.lookup_order, annotations=ToolAnnotations(read_only_hint=True))
    server.add_tool(cancel_order)
    server.run()
