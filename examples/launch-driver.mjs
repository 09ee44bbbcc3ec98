#!/usr/bin/env node
// A driver for the launch checks, for a made-up HTTP API with numeric ids and paged replies. It needs Node 18 or later.
import { json } from "node:stream/consumers";

async function api(path, options) {
  const headers = { authorization: `Bearer ${process.env.CHAT_TOKEN}`, "content-type": "application/json" };
  const response = await fetch(process.env.CHAT_URL + path, { headers, ...options });
  if (!response.ok) throw new Error(`HTTP ${response.status}`); // exits non-zero
  return response.json();
}

const request = await json(process.stdin);
if (request.action === "send") {
  const sent = await api(`/rooms/${request.destination}`, { method: "POST", body: JSON.stringify({ text: request.body }) });
  console.log(JSON.stringify({ id: sent.id.toString() }));
} else {
  const messages = [];
  for (let page = 0; page != null; ) {
    const { replies, next } = await api(`/messages/${request.reference}/replies?page=${page}`);
    for (const reply of replies) {
      if (reply.author.toString() === request.agent_user) messages.push({ id: reply.id.toString(), body: reply.text });
    }
    page = next;
  }
  console.log(JSON.stringify({ messages }));
}
