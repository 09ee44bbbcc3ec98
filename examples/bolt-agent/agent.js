// A small agent that does the three things a smoke test looks for: it reacts
// to the message, replies in the thread, and leaves a trace.
import { App } from "@slack/bolt";
import { Trace } from "./trace.js";

const app = new App({
  socketMode: true,
  token: process.env.SLACK_BOT_TOKEN,
  appToken: process.env.SLACK_APP_TOKEN,
  // This line is all that points the agent at the sandbox.
  clientOptions: { slackApiUrl: process.env.SLACK_API_URL },
});

const stock = { bolts: 120, nuts: 75, washers: 0 };
const lastPart = new Map(); // by thread

// answer yields the reply piece by piece, as a model would.
async function* answer(text, thread, trace) {
  if (/\ball\b/i.test(text)) {
    await trace.delegate("inventory", "stock_list", stock);
    yield "| Part | In stock |\n|---|---|\n";
    for (const [part, count] of Object.entries(stock)) yield `| ${part} | ${count} |\n`;
    return;
  }
  const part = Object.keys(stock).find((name) => text.toLowerCase().includes(name)) ?? lastPart.get(thread);
  if (!part) {
    yield "I am Navi. ";
    yield "Ask me what is **in stock**.";
    return;
  }
  lastPart.set(thread, part);
  await trace.delegate("inventory", "stock_lookup", stock[part]);
  yield "The shelf holds ";
  yield `${stock[part]} ${part}.`;
}

app.event("app_mention", async ({ event, client, sayStream, logger }) => {
  const message = { channel: event.channel, timestamp: event.ts };
  const thread = event.thread_ts ?? event.ts;
  await client.reactions.add({ ...message, name: "eyes" });
  const trace = await Trace.begin(thread);
  let reaction = "white_check_mark";
  try {
    const stream = sayStream({ buffer_size: 1 });
    for await (const piece of answer(event.text, thread, trace)) await stream.append({ markdown_text: piece });
    await stream.stop();
    await trace.end("success");
  } catch (error) {
    logger.error(error);
    reaction = "x";
    await trace.end("error", error.message);
  }
  await client.reactions.remove({ ...message, name: "eyes" });
  await client.reactions.add({ ...message, name: reaction });
});

await app.start();
console.log("The agent is connected.");
