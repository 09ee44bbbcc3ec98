// Package postgres reads an agent's traces from PostgreSQL. Every read is one
// read-only snapshot with a statement timeout, and is whole or an error. It
// keeps nothing between reads, on either side of the connection, so it follows
// a migration at once and works through a transaction pooler.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"navismoke/internal/trace"
)

// Options tune a Source.
type Options struct {
	// StatementTimeout bounds each query. The default is 10 s.
	StatementTimeout time.Duration
	// MaxConns caps the connections. The default is 4.
	MaxConns int
	// ArgumentsColumn is the column of the tool calls' table that holds a call's arguments, if there is one.
	ArgumentsColumn string
}

// Source reads one database. It is safe for concurrent use.
type Source struct {
	pool             *pgxpool.Pool
	statementTimeout time.Duration
	// attemptTimeout ends a read from a server that has gone silent.
	attemptTimeout  time.Duration
	argumentsColumn string
}

var (
	_ trace.Source  = (*Source)(nil)
	_ trace.Senders = (*Source)(nil)
)

// New prepares a Source without connecting. A connection may take 10 s, or
// the URL's connect_timeout. No error of this package holds the URL or password.
func New(url string, options Options) (*Source, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = int32(cmp.Or(options.MaxConns, 4))
	// Retrying finds a dead connection without a ping before each read.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	conn := config.ConnConfig
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "navi-smoke")
	conn.RuntimeParams["client_encoding"] = "UTF8"
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, fmt.Errorf("open the trace database: %w", err)
	}
	timeout := max(time.Millisecond, cmp.Or(options.StatementTimeout, 10*time.Second))
	return &Source{
		pool: pool, argumentsColumn: options.ArgumentsColumn,
		statementTimeout: timeout, attemptTimeout: conn.ConnectTimeout + 2*timeout,
	}, nil
}

// Close ends the connections, once the reads in progress have returned.
func (s *Source) Close() { s.pool.Close() }

// snapshot is a transaction in progress.
type snapshot struct {
	conn   *pgx.Conn
	layout layout
	// queued is sent by the next flush, or else with the end of the transaction.
	queued pgx.Batch
}

// flush sends what is queued in one round trip, and reads the answers.
func (s *snapshot) flush(ctx context.Context) error {
	batch := s.queued
	s.queued = pgx.Batch{}
	return s.conn.SendBatch(ctx, &batch).Close()
}

var errRewritten = errors.New("a migration rewrote a trace table during the read")

// read calls query in a snapshot, and once more in another if the connection
// was lost or a migration got in the way. Query must start afresh each time.
func (s *Source) read(ctx context.Context, query func(context.Context, *snapshot) error) error {
	again, err := s.attempt(ctx, query)
	if again && ctx.Err() == nil {
		_, err = s.attempt(ctx, query)
	}
	return err
}

func (s *Source) attempt(caller context.Context, query func(context.Context, *snapshot) error) (again bool, err error) {
	ctx, cancel := context.WithTimeout(caller, s.attemptTimeout)
	defer cancel()
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return false, connectError{err}
	}
	defer conn.Release()
	snap := &snapshot{conn: conn.Conn(), layout: layout{arguments: s.argumentsColumn}}
	if err = snap.transact(ctx, s.statementTimeout, query); err == nil {
		return false, nil
	}
	if _, lost := conn.Exec(ctx, "ROLLBACK"); lost != nil {
		if caller.Err() == nil {
			s.pool.Reset() // what ended this connection has probably ended the idle ones
		}
		return true, err
	}
	// Class 42 is a query that does not fit the tables.
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return errors.Is(err, errRewritten) || refused && strings.HasPrefix(refusal.Code, "42"), err
}

// connectError says each cause once. The driver repeats it for every way that it tried.
type connectError struct{ cause error }

func (e connectError) Unwrap() error { return e.cause }

func (e connectError) Error() string {
	var lines []string
	for line := range strings.Lines(e.cause.Error()) {
		if line = strings.TrimSpace(line); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return "connect to the trace database: " + strings.Join(lines, " ")
}

// A timestamp without a zone is taken as UTC. Compiling these queries would
// cost more than running them. For row_security, see checkPolicies.
const settingsSQL = `SELECT set_config('statement_timeout', $1, true),
	set_config('timezone', 'UTC', true), set_config('jit', 'off', true), set_config('row_security', 'off', true)`

// A table that ALTER TABLE rewrote after a snapshot began looks empty in that
// snapshot. Its file then differs from the one that the snapshot's catalog names.
const rewrittenSQL = `SELECT FROM unnest($1::text[]) name, to_regclass(name) id
	WHERE pg_relation_filenode(id) <> coalesce((SELECT relfilenode FROM pg_class WHERE oid = id), 0)`

func (s *snapshot) transact(ctx context.Context, timeout time.Duration, query func(context.Context, *snapshot) error) error {
	s.queued.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	s.queued.Queue(settingsSQL, strconv.FormatInt(timeout.Milliseconds(), 10))
	s.queued.Queue(layoutSQL, tableNames()).QueryRow(s.layout.scan)
	if err := s.flush(ctx); err != nil {
		return err
	}
	if err := s.layout.check(); err != nil {
		return err
	}
	if err := s.checkPolicies(ctx); err != nil {
		return err
	}
	if err := query(ctx, s); err != nil {
		return err
	}
	s.queued.Queue(rewrittenSQL, tableNames()).Query(func(rows pgx.Rows) error {
		if rows.Next() {
			return errRewritten
		}
		return rows.Err()
	})
	s.queued.Queue("ROLLBACK")
	return s.flush(ctx)
}

// queueRows has the rows of a query read into list, which is nil for no rows.
func queueRows[T any](s *snapshot, list *[]T, read pgx.RowToFunc[T], sql string, args ...any) {
	s.queued.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*list, err = pgx.AppendRows([]T(nil), rows, read)
		return err
	})
}
