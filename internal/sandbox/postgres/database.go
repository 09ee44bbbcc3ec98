package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Schema is the SQL that creates Navi's five trace tables.
//
//go:embed schema.sql
var Schema string

const (
	owner         = "navi"
	reader        = "smoke_reader"
	adminDatabase = "postgres"
)

// NewDatabase creates a database with empty trace tables, and returns the URL
// at which its owner can write them.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprintf("navi_%d", s.databases.Add(1))
	if err := execute(ctx, s.url(adminDatabase), "CREATE DATABASE "+name); err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	url := s.url(name)
	if err := execute(ctx, url, "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO "+reader+";\n"+Schema); err != nil {
		return "", fmt.Errorf("create the trace tables in %s: %w", name, err)
	}
	return url, nil
}

// AddArgumentsColumn gives the tool calls' table at url a JSON column of that name, unless it has one.
func AddArgumentsColumn(ctx context.Context, url, name string) error {
	return execute(ctx, url, "ALTER TABLE agent_trace_tool_calls ADD COLUMN IF NOT EXISTS "+pgx.Identifier{name}.Sanitize()+" jsonb")
}

// ReaderURL turns a URL from NewDatabase into one for a role that can only SELECT.
func (s *Server) ReaderURL(url string) string {
	return strings.Replace(url, "//"+owner+":", "//"+reader+":", 1)
}

// KillConnections ends the reader role's connections to the database at url,
// which is either of its URLs, and returns once they are gone.
func (s *Server) KillConnections(ctx context.Context, url string) error {
	config, err := pgx.ParseConfig(url)
	if err == nil {
		err = execute(ctx, s.url(adminDatabase),
			"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE usename = $1 AND datname = $2",
			reader, config.Database)
	}
	if err != nil {
		return fmt.Errorf("kill the reader's connections: %w", err)
	}
	return nil
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", owner, s.password, s.port, database)
}

func execute(ctx context.Context, url, sql string, args ...any) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql, args...)
	return err
}
