"""Turns a case's exports into one OTLP JSON request, with a span a line and nothing of this machine."""

import base64
import json
import re
import sysconfig
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from model import Wire

FOLDERS = [sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"), str(Path(__file__).resolve().parent)]
MACHINE_ATTRIBUTE = re.compile(r"(host|os|process)\.|service\.instance\.id|langsmith\.(runtime|metadata\.LANG)")


def tidy(node: Wire) -> Wire:
    """OTLP writes ids in hex, where protobuf's JSON has base64."""
    for key in node.keys() & {"traceId", "spanId", "parentSpanId"}:
        node[key] = base64.b64decode(node[key]).hex()
    if "attributes" in node:
        node["attributes"] = [pair for pair in node["attributes"] if not MACHINE_ATTRIBUTE.match(pair["key"])]
    return node


def render(exports: list[ExportTraceServiceRequest]) -> str:
    merged = ExportTraceServiceRequest(resource_spans=[spans for export in exports for spans in export.resource_spans])
    request = json.loads(json.dumps(MessageToDict(merged, use_integers_for_enums=True)), object_hook=tidy)
    text = json.dumps(request, separators=(",", ":"), ensure_ascii=False)
    for folder in FOLDERS:
        text = text.replace(folder + "/", "")
    return text.replace('{"traceId":', '\n{"traceId":') + "\n"
