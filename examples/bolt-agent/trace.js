// Writes one turn's trace: a root row, and a child row for each specialist.
import { randomUUID } from "node:crypto";
import pg from "pg";

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL });
db.on("error", (error) => console.error(`trace database: ${error.message}`));

export class Trace {
  id = randomUUID();

  // The thread's ts is how the smoke test finds the trace.
  static async begin(thread) {
    const trace = new Trace();
    await db.query(
      `INSERT INTO agent_traces (trace_id, trace_role, thread_ts, source, agent_type, status)
       VALUES ($1, 'root', $2, 'slack_message', 'orchestrator', 'running')`,
      [trace.id, thread],
    );
    return trace;
  }

  // delegate records a specialist that made one tool call.
  async delegate(agent, tool, input, result) {
    const child = randomUUID();
    await db.query(
      `INSERT INTO agent_traces (trace_id, parent_trace_id, trace_role, agent_type, status)
       VALUES ($1, $2, 'child', $3, 'success')`,
      [child, this.id, agent],
    );
    await db.query(
      `INSERT INTO agent_trace_delegations (trace_id, requested_agent_type, resolved_agent_type, child_trace_id)
       VALUES ($1, $2, $2, $3)`,
      [this.id, agent, child],
    );
    await db.query(
      `INSERT INTO agent_trace_tool_calls (trace_id, round_num, tool_name, status, arguments, result_preview)
       VALUES ($1, 1, $2, 'success', $3, $4)`,
      [child, tool, JSON.stringify(input), JSON.stringify(result)],
    );
  }

  async end(status, error = null) {
    await db.query("UPDATE agent_traces SET status = $2, error_message = $3 WHERE trace_id = $1", [this.id, status, error]);
  }
}
