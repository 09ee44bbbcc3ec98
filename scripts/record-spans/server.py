"""One server on loopback, which plays the model and collects the spans."""

import gzip
import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import model
from cases import Step


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps: list[Step] = []
        self.exports: list[ExportTraceServiceRequest] = []


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        if self.path.endswith("/v1/traces"):
            self.server.exports.append(ExportTraceServiceRequest.FromString(body))
            self.answer("", "application/x-protobuf")
        elif self.path.endswith(("/responses", ":generateContent")):
            self.play(stream=json.loads(body).get("stream", False))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def play(self, stream: bool) -> None:
        step = self.server.steps.pop(0) if self.server.steps else []
        if not step:
            error = {"error": {"code": 500, "message": "the model is down"}}
            self.answer(json.dumps(error), status=HTTPStatus.INTERNAL_SERVER_ERROR)
        elif self.path.endswith(":generateContent"):
            self.answer(json.dumps(model.gemini_response(step)))
        elif stream:
            self.answer("".join(f"data: {json.dumps(event)}\n\n" for event in model.openai_events(step)), "text/event-stream")
        else:
            self.answer(json.dumps(model.openai_response(step)))

    def answer(self, text: str, content_type: str = "application/json", status: HTTPStatus = HTTPStatus.OK) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
