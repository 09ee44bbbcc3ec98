// A small agent that does the three things a smoke test looks for: it reacts
// to the message, replies in the thread, and leaves a trace. It asks before it discards a part.
import { setTimeout as sleep } from "node:timers/promises";
import { App, Assistant } from "@slack/bolt";
import { discard, stock } from "./shelf.js";
import { Trace } from "./trace.js";

// With a signing secret, events arrive over HTTP. Without one, they arrive by socket.
const signingSecret = process.env.SLACK_SIGNING_SECRET;

const app = new App({
  ...(signingSecret ? { signingSecret } : { socketMode: true, appToken: process.env.SLACK_APP_TOKEN }),
  token: process.env.SLACK_BOT_TOKEN,
  // This line is all that points the agent at the sandbox.
  clientOptions: { slackApiUrl: process.env.SLACK_API_URL },
});

const lastPart = new Map(); // by thread
const plans = new Map(); // by the ts of the request

async function download(file) {
  const response = await fetch(file.url_private, { headers: { Authorization: `Bearer ${process.env.SLACK_BOT_TOKEN}` } });
  return response.text();
}

// answer yields the reply piece by piece, as a model would.
async function* answer({ text, files, user }, thread, trace) {
  if (files?.length) {
    const [, ...rows] = (await download(files[0])).trim().split("\n");
    yield `The delivery note lists ${rows.map((row) => row.split(",")[0]).join(" and ")}.`;
    return;
  }
  if (/who am i/i.test(text)) {
    yield `You are ${(await app.client.users.info({ user })).user.name}.`;
    return;
  }
  if (/\ball\b/i.test(text)) {
    await trace.delegate("inventory", "stock_list", {}, stock());
    yield "| Part | In stock |\n|---|---|\n";
    for (const [part, count] of Object.entries(stock())) yield `| ${part} | ${count} |\n`;
    return;
  }
  const [, a, b] = text.match(/(\d+) times (\d+)/) ?? [];
  if (a) {
    yield `That is ${a * b}.`;
    return;
  }
  if (/stocktake/i.test(text)) {
    yield "I have started, and will report back.";
    return;
  }
  const part = partIn(text) ?? lastPart.get(thread);
  if (!part) {
    yield "I am Navi. ";
    yield "Ask me what is **in stock**.";
    return;
  }
  lastPart.set(thread, part);
  await trace.delegate("inventory", "stock_lookup", { part }, stock()[part]);
  yield "The shelf holds ";
  yield `${stock()[part]} ${part}.`;
}

function partIn(text) {
  return Object.keys(stock()).find((name) => text.includes(name));
}

function planBlocks(part, value) {
  const button = (text) => ({ type: "button", action_id: text.toLowerCase(), text: { type: "plain_text", text }, value });
  return [
    { type: "section", text: { type: "mrkdwn", text: `I plan to discard ${part}.` } },
    { type: "actions", elements: [button("Approve"), button("Reject")] },
  ];
}

// reply streams into the thread. Slack has no streams at a channel's top level.
async function reply(pieces, { say, sayStream }, thread_ts) {
  if (!thread_ts) {
    let text = "";
    for await (const piece of pieces) text += piece;
    await say({ markdown_text: text });
    return;
  }
  const stream = sayStream({ buffer_size: 1 });
  for await (const piece of pieces) await stream.append({ markdown_text: piece });
  await stream.stop();
}

async function onMessage({ event, client, say, sayStream, logger }) {
  const message = { channel: event.channel, timestamp: event.ts };
  const thread = event.thread_ts ?? event.ts;
  const thread_ts = process.env.ANSWER_IN === "channel" ? event.thread_ts : thread;
  await client.reactions.add({ ...message, name: "eyes" });
  const trace = await Trace.begin(thread);
  const unwanted = /discard/i.test(event.text) && partIn(event.text);
  if (unwanted) {
    plans.set(event.ts, { owner: event.user, part: unwanted, thread });
    await say({ thread_ts, text: "Shall I go ahead?", blocks: planBlocks(unwanted, event.ts) });
    await trace.end("success");
    return;
  }
  let reaction = "white_check_mark";
  try {
    await reply(answer(event, thread, trace), { say, sayStream }, thread_ts);
    await trace.end("success");
  } catch (error) {
    logger.error(error);
    reaction = "x";
    await trace.end("error", error.message);
  }
  await client.reactions.remove({ ...message, name: "eyes" });
  await client.reactions.add({ ...message, name: reaction });
  if (/stocktake/i.test(event.text)) {
    await sleep(3000);
    await say({ thread_ts, text: "The stocktake is finished." });
  }
}

app.event("app_mention", onMessage);
// Assistant takes the messages in a DM's threads.
app.assistant(new Assistant({ threadStarted: async () => {}, userMessage: onMessage }));

app.action(/approve|reject/, async ({ ack, action, body, respond }) => {
  await ack();
  const whisper = (text) => respond({ text, response_type: "ephemeral", replace_original: false });
  const plan = plans.get(action.value);
  if (!plan) return whisper("That is already decided.");
  if (body.user.id !== plan.owner) return whisper("Only the person who asked can decide.");
  plans.delete(action.value);
  const approved = action.action_id === "approve";
  const trace = await Trace.begin(plan.thread);
  if (approved) {
    discard(plan.part);
    await trace.delegate("inventory", "stock_delete", { part: plan.part }, { deleted: true });
  }
  await respond({ text: approved ? `I discarded ${plan.part}.` : `I left ${plan.part} alone.`, replace_original: true });
  await trace.end("success");
});

await app.start(signingSecret && { host: "127.0.0.1", port: process.env.PORT ?? 3000 });
console.log("The agent is connected.");
