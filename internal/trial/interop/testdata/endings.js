// Ways in which the Chat SDK agent may end a turn. The last word of the request picks one.
import { setTimeout as sleep } from "node:timers/promises";

const forever = new Promise(() => {});

const endings = {
  stream: (thread, result) => thread.post(result.fullStream),
  async "placeholder-edited"(thread, result) {
    const sent = await thread.post("Thinking...");
    await sleep(3000);
    await sent.edit({ markdown: await result.text });
  },
  async "placeholder-deleted"(thread, result) {
    await (await thread.post("Thinking...")).delete();
    await thread.post({ markdown: await result.text });
  },
  async "placeholder-hangs"(thread) {
    await thread.post("Thinking...");
    await forever;
  },
  async "stream-hangs"(thread, result) {
    async function* pieces() {
      yield `${await result.text}\n\n${"and more ".repeat(40)}\n`;
      await forever;
    }
    await thread.post(pieces());
  },
  error() {
    throw new Error("the model is down");
  },
  async "error-after-answer"(thread, result) {
    await thread.post(result.fullStream);
    throw new Error("the state is lost");
  },
  "wrong-answer": (thread) => thread.post("Order 1001 is lost."),
};

export const end = (thread, history, result) => endings[history.at(-1).content.match(/[\w-]+$/)[0]](thread, result);
