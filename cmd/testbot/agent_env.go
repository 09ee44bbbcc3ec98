package main

import (
	"cmp"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"navismoke/internal/config"
)

// sandboxSpanDelay is the longest that a span takes to arrive from an exporter that has [exporterEnv].
const sandboxSpanDelay = 500 * time.Millisecond

var (
	// deploymentVariable matches the variables that lead to the real workspace, a real trace store or our own bot.
	// A store's key goes with its address: left alone, it would have the SDK export to the vendor's cloud.
	deploymentVariable = regexp.MustCompile(`^(` + strings.Join([]string{
		`.*SLACK.*_(TOKEN|SECRET)`,
		`OTEL_EXPORTER_.*`,
		`PHOENIX_(COLLECTOR_ENDPOINT|BASE_URL|GRPC_PORT|CLIENT_HEADERS|API_KEY)`,
		`LANGFUSE_(HOST|BASE_?URL|PUBLIC_KEY|SECRET_KEY)`,
		`LANG(SMITH|CHAIN)_(ENDPOINT|RUNS_ENDPOINTS|API_KEY)`,
		`TRACELOOP_(BASE_URL|HEADERS|API_KEY)`,
		`LOGFIRE_(BASE_URL|TOKEN)`,
		`NAVI_SMOKE_.*`, `MESH_LAUNCH_.*`,
	}, "|") + `)$`)
	// slackCredential matches a token or a webhook, whatever its variable is called.
	slackCredential = regexp.MustCompile(`\b(xox[a-z]|xapp)[-.]\w|hooks\.slack\.com/`)
)

// agentEnvironment is the caller's environment without what leads to the real deployment, and with the sandbox's
// values. Ours names further variables to leave out.
func agentEnvironment(caller, ours []string, sandboxed map[string]string) []string {
	env := map[string]string{"PYTHONUNBUFFERED": "1"} // or the output of an agent that we stop is lost
	for _, entry := range caller {
		name, value, _ := strings.Cut(entry, "=")
		if !deploymentVariable.MatchString(name) && !slackCredential.MatchString(value) && !slices.Contains(ours, name) {
			env[name] = value
		}
	}
	bypassProxy(env)
	maps.Copy(env, sandboxed)
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}

// bypassProxy keeps the agent's calls to the sandbox from a proxy, which could not reach our loopback.
func bypassProxy(env map[string]string) {
	if hosts := cmp.Or(env["no_proxy"], env["NO_PROXY"]); hosts != "*" {
		env["no_proxy"] = strings.TrimPrefix(hosts+",127.0.0.1", ",")
		env["NO_PROXY"] = env["no_proxy"]
	}
}

// exporterEnv has the agent's SDK send every span at once to address, and send no metrics or logs.
// Source is trace.source as the settings file has it. With no address, nothing is exported.
func exporterEnv(source, address string) map[string]string {
	env := map[string]string{"OTEL_TRACES_EXPORTER": "none", "OTEL_METRICS_EXPORTER": "none", "OTEL_LOGS_EXPORTER": "none"}
	if address == "" {
		return env
	}
	base := "http://" + address
	_, port, _ := net.SplitHostPort(address)
	maps.Copy(env, map[string]string{
		"OTEL_TRACES_EXPORTER":               "otlp",
		"OTEL_EXPORTER_OTLP_ENDPOINT":        base,
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": base + "/v1/traces",
		"OTEL_EXPORTER_OTLP_PROTOCOL":        "http/protobuf",
		"OTEL_BSP_SCHEDULE_DELAY":            "50",
		"OTEL_TRACES_SAMPLER":                "always_on",
		"TRACELOOP_BASE_URL":                 base,
		"PHOENIX_COLLECTOR_ENDPOINT":         base,
		"PHOENIX_GRPC_PORT":                  port,
	})
	if source == config.SourceLangfuse { // its SDK exports nothing without keys
		maps.Copy(env, map[string]string{
			"LANGFUSE_HOST": base, "LANGFUSE_BASE_URL": base, "LANGFUSE_FLUSH_INTERVAL": "0.05",
			"LANGFUSE_PUBLIC_KEY": "pk-lf-sandbox", "LANGFUSE_SECRET_KEY": "sk-lf-sandbox",
		})
	}
	return env
}

// exportsSpans reports whether the sandbox receives the agent's spans, as it does in place of any store.
func exportsSpans(cfg config.Config) bool {
	return cfg.Trace.Source == config.SourceOTLP || cfg.Trace.InStore()
}

// freeAddress returns a loopback address on which nothing listens.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
