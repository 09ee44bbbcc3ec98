package dialect

import (
	"cmp"
	"strings"
)

// mcpError begins the result that the Python SDK's server gives for a tool that raised. Some clients drop its isError.
const mcpError = "Error executing tool "

// mcp is OpenTelemetry's conventions for the Model Context Protocol. One call may have a span in the client and one in the server.
var mcp = dialect{
	kind:     "mcp.method.name",
	roles:    map[string]Role{"tools/call": Tool},
	identify: identifyMCP,
}

func identifyMCP(r *reading) {
	if r.Role != Tool {
		return
	}
	if r.MCP = r.has("mcp.method.name"); r.MCP {
		_, r.InLabel, _ = strings.Cut(r.Label, "tools/call ")
	}
	for key, value := range r.raw.Attributes().All() {
		isMark := strings.HasSuffix(key, "readOnlyHint") || strings.HasSuffix(key, "read_only_hint")
		if isMark && value.AsString() == "true" {
			r.ReadOnly = []string{cmp.Or(r.Name, r.InLabel)}
		}
	}
}
