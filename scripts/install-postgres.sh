#!/bin/sh
# Installs the PostgreSQL server, which the demo and the tests start privately,
# unless it is there. internal/sandbox/postgres looks in the same places.
set -eu

if command -v initdb >/dev/null && command -v postgres >/dev/null; then
	exit 0
fi
for server in /usr/lib/postgresql/*/bin/postgres \
	/opt/homebrew/opt/postgresql*/bin/postgres \
	/usr/local/opt/postgresql*/bin/postgres \
	/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres; do
	if [ -x "$server" ]; then
		exit 0
	fi
done

as_root() {
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if command -v apt-get >/dev/null; then
	echo "The PostgreSQL server is missing: installing it with apt." >&2
	as_root apt-get update
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql
elif command -v brew >/dev/null; then
	echo "The PostgreSQL server is missing: installing it with Homebrew." >&2
	brew install postgresql@17
else
	echo "The PostgreSQL server is missing, and there is no apt or Homebrew to install it with." >&2
	echo "Install PostgreSQL 14 or later, and put the folder that holds initdb and postgres on PATH." >&2
	exit 1
fi
