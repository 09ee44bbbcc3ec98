"""Records the spans that real agent frameworks export: record.py FOLDER [FRAMEWORK...]

Each module of frameworks/ turns its tracing on when it is imported, so each gets a process of its own.
It has CASES, play(name, requests) and flush().
"""

import asyncio
import importlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import fixture
from server import Server

FRAMEWORKS = {
    "pydantic-ai": "pydantic_agent",
    "langgraph-openinference": "langgraph_openinference",
    "langgraph-openllmetry": "langgraph_openllmetry",
    "langgraph-langsmith": "langgraph_langsmith",
    "langgraph-langfuse": "langgraph_langfuse",
    "langgraph-twice": "langgraph_twice",
    "openai-agents": "openai_agent",
    "google-adk": "adk_agent",
    "google-adk-schema-1": "adk_schema_1",
    "google-adk-no-content": "adk_no_content",
    "strands": "strands_agent",
    "strands-latest": "strands_latest",
    "langfuse": "langfuse_agent",
}


def environment(url: str, home: str) -> dict[str, str]:
    """All that a framework sees: every address is ours, and every cloud detector and update check is off."""
    return {
        "HOME": home,
        "OTEL_SERVICE_NAME": "shop",
        "OTEL_EXPORTER_OTLP_ENDPOINT": url,
        "OTEL_METRICS_EXPORTER": "none",
        "OPENAI_BASE_URL": url + "/v1",
        "OPENAI_API_KEY": "unused",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GOOGLE_API_KEY": "unused",
        "LANGSMITH_ENDPOINT": url,
        "LANGFUSE_BASE_URL": url,
        "LANGFUSE_PUBLIC_KEY": "unused",
        "LANGFUSE_SECRET_KEY": "unused",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "TRACELOOP_TELEMETRY": "false",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "DO_NOT_TRACK": "1",
    }


def stay_on_loopback(event: str, args: tuple[object, ...]) -> None:
    """Stops a newer framework that ignores those settings."""
    match event, args:
        case ("socket.getaddrinfo", (host, *_)) | ("socket.connect", (_, (host, *_))) if host not in ("127.0.0.1", b"127.0.0.1"):
            raise PermissionError(f"the recorder stays on loopback, and something asked for {host!r}")


async def record(name: str, folder: Path, home: str) -> None:
    server = Server()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment(server.url, home))
    os.chdir(home)
    sys.addaudithook(stay_on_loopback)
    logging.disable()  # the frameworks log each failure that we script
    framework = importlib.import_module("frameworks." + FRAMEWORKS[name])

    fixtures = {}
    for title, case in framework.CASES.items():
        server.steps, server.exports = list(case.steps), []
        try:
            await framework.play(title, case.requests)
        except Exception as error:
            if title not in ("tool_throws", "model_fails", "cut_off", "unknown_tool"):
                raise
            print(f"{name}/{title} raised {type(error).__name__}: {error}")
        else:
            if server.steps:
                raise RuntimeError(f"{name}/{title} left steps unplayed: {server.steps}")
        framework.flush()
        if not server.exports:
            raise RuntimeError(f"{name}/{title} exported no span")
        fixtures[title] = fixture.render(server.exports)

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for title, text in fixtures.items():
        (folder / f"{title}.json").write_text(text, encoding="utf-8")
    print(f"{name}: recorded {len(fixtures)} cases")


def main() -> None:
    if len(sys.argv) < 2 or not FRAMEWORKS.keys() >= set(sys.argv[2:]):
        sys.exit(f"usage: record.py FOLDER [{' | '.join(FRAMEWORKS)}]...")
    folder, names = Path(sys.argv[1]).resolve(), sys.argv[2:] or list(FRAMEWORKS)
    if len(names) == 1:
        with tempfile.TemporaryDirectory() as home:
            asyncio.run(record(names[0], folder / names[0], home))
        return
    for name in names:
        subprocess.run([sys.executable, __file__, folder, name], check=True)


if __name__ == "__main__":
    main()
