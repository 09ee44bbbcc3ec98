// Scripted models, so that the example needs no key and always answers alike.
// To use a real one, give its name as `model` in office.js.
import { OpenAIResponsesModel } from "@openai/agents";
import OpenAI from "openai";

const say = (text) => ({ type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text }] });
const call = (name, input) => ({ type: "function_call", call_id: crypto.randomUUID(), name, arguments: JSON.stringify(input) });

// scripted makes a model from a function, which answers in place of the network. It is given the
// user's last message, the tool that was just called and its output, and the whole conversation.
function scripted(model, next) {
  const fetch = async (_url, { body }) => {
    const { input } = JSON.parse(body);
    const { content } = input.findLast((item) => item.role === "user");
    const { call_id, output } = input.at(-1);
    const tool = call_id && input.find((item) => item.call_id === call_id).name;
    const item = next({ asked: content[0].text ?? content, tool, output, input });
    const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
    return Response.json({ id: crypto.randomUUID(), object: "response", status: "completed", model, output: [item], usage });
  };
  return new OpenAIResponsesModel(new OpenAI({ apiKey: "unused", baseURL: "http://127.0.0.1", fetch }), model);
}

export const frontDeskModel = scripted("scripted-front-desk", ({ asked, tool, output, input }) => {
  if (tool === "ask_handbook") return say(output);
  if (tool && !output.startsWith("{")) return say("I found no such room.");
  if (tool) return say(`${JSON.parse(output).name} is ${tool === "book_room" ? "booked" : "free"}.`);
  const seats = asked.match(/room for (\d+)/i)?.[1];
  const offered = JSON.stringify(input).match(/\w+(?= is free)/g)?.at(-1);
  const [, a, b] = asked.match(/(\d+) times (\d+)/) ?? [];
  if (a) return say(`That is ${a * b}.`);
  if (seats) return call("find_room", { seats: Number(seats) });
  if (offered && /book/i.test(asked)) return call("book_room", { name: offered });
  if (/rule/i.test(asked)) return call("ask_handbook", { input: asked });
  if (/broken/i.test(asked)) return call("transfer_to_repairs", {});
  return say("I am Porter. Ask me for a room, or about the office.");
});

export const handbookModel = scripted("scripted-handbook", ({ asked, tool, output }) => {
  if (!tool) return call("search_handbook", { query: asked });
  return say(JSON.parse(output)[0]?.text ?? "The handbook does not say.");
});

export const repairsModel = scripted("scripted-repairs", ({ asked, tool, output }) => {
  if (tool !== "open_ticket") return call("open_ticket", { problem: asked });
  return say(`I opened ${JSON.parse(output).ticket}.`);
});
