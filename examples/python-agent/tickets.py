"""The ticket system. Scenarios run it as a program too: tickets.py add TITLE, delete KEY, exists KEY or gone KEY."""

import sqlite3
import sys
from contextlib import closing


def query(sql: str, *values: str) -> list[str]:
    with closing(sqlite3.connect("tickets.db", timeout=30)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS tickets (number INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT)")
        return [value for (value,) in db.execute(sql, values)]


def add(title: str) -> str:
    return query("INSERT INTO tickets (title) VALUES (?) RETURNING 'OPS-' || number", title)[0]


def title_of(key: str) -> str | None:
    return next(iter(query("SELECT title FROM tickets WHERE 'OPS-' || number = ?", key)), None)


def delete(key: str) -> None:
    query("DELETE FROM tickets WHERE 'OPS-' || number = ?", key)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["add", title]:
            print(add(title))
        case ["delete", key]:
            delete(key)
        case ["exists", key]:
            sys.exit(0 if title_of(key) is not None else 1)
        case ["gone", key]:
            sys.exit(0 if title_of(key) is None else 1)
        case _:
            print(__doc__, file=sys.stderr)
            sys.exit(2)
