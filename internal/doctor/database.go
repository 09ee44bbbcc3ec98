package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/trace/postgres"
)

const (
	databaseName = "trace database"
	addStatus    = "add each to the words of trace.clean_statuses, trace.running_statuses or trace.failed_statuses"
)

// Database is the Traces of an agent that keeps them in PostgreSQL.
type Database struct {
	Config  config.Config
	Secrets config.Secrets
	// Reader is nil if the URL is unset or malformed.
	Reader Checker
}

func (d Database) Missing() []Check {
	source := "the postgres:// URL of " + d.Config.Agent.Name() + "'s trace database, for a role that can only read, " +
		"or set trace.source to none if it keeps no traces"
	return variable{name: databaseVariableName(d.Config), value: d.Secrets.DatabaseURL, source: source}.faults()
}

func databaseVariableName(cfg config.Config) string {
	return cmp.Or(cfg.Trace.DatabaseURLEnv, config.Default().Trace.DatabaseURLEnv)
}

func databaseRemedy(cfg config.Config) string {
	return "check " + databaseVariableName(cfg) + ", and that its role may read " + cfg.Agent.Name() + "'s trace tables"
}

func (d Database) Preflight(ctx context.Context) []Check {
	if faults := d.Missing(); faults != nil {
		return faults
	}
	return []Check{checkService(ctx, d.Reader, pass(databaseName, "readable"), databaseRemedy(d.Config))}
}

func (d Database) Examine(ctx context.Context) []Check {
	if faults := d.Missing(); faults != nil {
		return faults
	}
	return examineDatabase(ctx, d.Config, d.Secrets, &d.Config.Trace.Statuses)
}

// examineDatabase leaves the status words alone if statuses is nil.
func examineDatabase(ctx context.Context, cfg config.Config, secrets config.Secrets, statuses *evidence.Statuses) []Check {
	found, err := inspect(ctx, cfg, secrets)
	if err != nil {
		return []Check{failure(databaseName, err, databaseRemedy(cfg))}
	}
	checks := []Check{pass(databaseName, "readable, with every required table and column")}
	if len(found.MissingOptional) > 0 {
		checks = append(checks, warn("optional tables", "cannot read "+some(found.MissingOptional)+", so traces show less detail",
			"if "+cfg.Agent.Name()+" has them, grant the role SELECT on them"))
	}
	indexes := found.MissingIndexes
	if cfg.Trace.SenderEmail != "" {
		indexes = slices.Concat(indexes, found.MissingSenderIndex)
	}
	if len(indexes) > 0 {
		checks = append(checks, warn("trace indexes", "some are missing, so reads will scan whole tables and slow down as those grow",
			"have the tables' owner run each of these by itself: "+strings.Join(indexes, " ")))
	}
	if len(found.Writable) > 0 {
		checks = append(checks, warn("database role", "could change "+some(found.Writable),
			"point "+databaseVariableName(cfg)+" at a role that has only SELECT"))
	} else {
		checks = append(checks, pass("database role", "cannot change the traces"))
	}
	if statuses != nil {
		checks = append(checks, checkStatuses(*statuses, found))
	}
	return checks
}

func inspect(ctx context.Context, cfg config.Config, secrets config.Secrets) (postgres.Inspection, error) {
	reader, err := postgres.New(secrets.DatabaseURL, postgres.Options{ArgumentsColumn: cfg.Trace.ArgumentsColumn})
	if err != nil {
		return postgres.Inspection{}, err
	}
	defer reader.Close()
	return reader.Inspect(ctx)
}

func checkStatuses(statuses evidence.Statuses, found postgres.Inspection) Check {
	const name = "trace statuses"
	words := slices.Compact(slices.Sorted(slices.Values(slices.Concat(found.RecentStatuses, found.RecentCallStatuses))))
	var unknown []string
	for _, word := range words {
		if word != "" && statuses.Of(word) == evidence.StateUnknown {
			unknown = append(unknown, fmt.Sprintf("%.40q", word))
		}
	}
	switch {
	case unknown != nil:
		return warn(name, "recent traces or tool calls have "+some(unknown)+", which no list knows, so such a turn is an error unless it stops for approval",
			addStatus)
	case len(words) == 0:
		return pass(name, "there are no traces to compare yet")
	}
	return pass(name, "every recent status is in a list")
}
