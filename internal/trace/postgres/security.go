package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// policiesSQL selects each table that is read under row-level security, the role
// whose policies apply, and whether those show every row. It looks through
// views, which read their tables as their owner unless they are security_invoker.
const policiesSQL = `WITH RECURSIVE me AS (SELECT oid FROM pg_roles WHERE rolname = current_user),
	used (relation, reader) AS (
		SELECT to_regclass(name)::oid, me.oid FROM unnest($1::text[]) name, me
		UNION
		SELECT d.refobjid, CASE WHEN EXISTS (SELECT FROM pg_options_to_table(v.reloptions)
				WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::bool END) THEN me.oid ELSE v.relowner END
		FROM me, used JOIN pg_class v ON v.oid = relation AND v.relkind = 'v'
			JOIN pg_rewrite w ON w.ev_class = v.oid AND w.ev_type = '1'
			JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass)
	SELECT t.oid::regclass::text, quote_ident(r.rolname), (
		SELECT coalesce(bool_or(polpermissive AND shows_all) AND bool_and(polpermissive OR shows_all), false)
		FROM (SELECT polpermissive, pg_get_expr(polqual, polrelid) = 'true' AS shows_all FROM pg_policy
			WHERE polrelid = t.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL AND EXISTS (
				SELECT FROM unnest(polroles) named
				WHERE CASE WHEN named = 0 THEN true ELSE pg_has_role(r.oid, named, 'USAGE') END)) applying)
	FROM used JOIN pg_class t ON t.oid = relation JOIN pg_roles r ON r.oid = reader
	WHERE t.relrowsecurity AND NOT r.rolsuper AND NOT r.rolbypassrls
		AND (t.relforcerowsecurity OR NOT pg_has_role(r.oid, t.relowner, 'USAGE'))
	ORDER BY 1, 2`

// securedTable is a row of policiesSQL.
type securedTable struct {
	Name, Role string
	ShowsAll   bool
}

// checkPolicies fails if row-level security may hide a row. A snapshot begins
// with row_security off, under which PostgreSQL refuses a query that a policy
// would filter. It is turned on only for policies that show every row.
func (s *snapshot) checkPolicies(ctx context.Context) error {
	if !s.layout.mayHavePolicies {
		return nil
	}
	rows, _ := s.conn.Query(ctx, policiesSQL, s.layout.tablesRead()) // CollectRows returns its error
	secured, err := pgx.CollectRows(rows, pgx.RowToStructByPos[securedTable])
	if err != nil {
		return err
	}
	var names, statements []string
	for _, table := range secured {
		if !table.ShowsAll {
			names = append(names, table.Name)
			const policy = "CREATE POLICY smoke_reads_all ON %s FOR SELECT TO %s USING (true);"
			statements = append(statements, fmt.Sprintf(policy, table.Name, table.Role))
		}
	}
	if names != nil {
		return fmt.Errorf("row-level security may hide rows of %s, such as a forbidden tool call; "+
			"give the role BYPASSRLS, or exempt it from any restrictive policy and run: %s",
			strings.Join(names, ", "), strings.Join(statements, " "))
	}
	if len(secured) > 0 {
		s.queued.Queue("SET LOCAL row_security = on")
	}
	return nil
}
