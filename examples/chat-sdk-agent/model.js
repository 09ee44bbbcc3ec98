// Scripted models, so that the example needs no key and always answers alike.
// To use a real one, give its name as `model` in support.js.
import { simulateStreamingMiddleware, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";

const say = (text) => ({ type: "text", text });
const call = (toolName, input) => ({ type: "tool-call", toolCallId: crypto.randomUUID(), toolName, input: JSON.stringify(input) });

// scripted makes a model from a function. That is given the user's messages,
// newest first, and the result of the tool that was just called, if one was.
function scripted(modelId, next) {
  const model = new MockLanguageModelV4({
    modelId,
    doGenerate: async ({ prompt }) => {
      const asked = prompt.filter((message) => message.role === "user").map((message) => message.content[0].text);
      const last = prompt.at(-1);
      const part = next(asked.reverse(), last.role === "tool" ? last.content[0] : undefined);
      return {
        content: [part],
        finishReason: { unified: part.type === "text" ? "stop" : "tool-calls" },
        usage: { inputTokens: { total: 100 }, outputTokens: { total: 20 } },
        warnings: [],
      };
    },
  });
  return wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() });
}

export const supportModel = scripted("scripted-support", (asked, result) => {
  if (result) {
    const { type, value } = result.output;
    if (type === "error-text") return say(`I can’t do that: ${value.replace(/^Error: /, "")}.`);
    if (result.toolName === "research") return say(value);
    return say(`📦 Order ${value.id}, a ${value.item}, is **${value.status}**.`);
  }
  const id = asked.join("\n").match(/order (\d+)/i)?.[1];
  const [, a, b] = asked[0].match(/(\d+) times (\d+)/) ?? [];
  if (a) return say(`That is ${a * b}.`);
  if (/policy/i.test(asked[0])) return call("research", { question: asked[0].replace(/^<?@\S+\s*/, "") });
  if (id && /order|refund/i.test(asked[0])) return call(/refund/i.test(asked[0]) ? "refund_order" : "lookup_order", { id });
  return say("I am Scout. Ask me about an order or our policies.");
});

export const researcherModel = scripted("scripted-researcher", (asked, result) => {
  if (!result) return call("search_docs", { query: asked[0] });
  return say(result.output.value[0]?.text ?? "The help pages do not say.");
});
