// The stock. Parts that were delivered later are files in delivered/, and scenarios
// run this as a program: shelf.js deliver PART, discard PART, has PART or lacks PART.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

mkdirSync("delivered", { recursive: true });

export function stock() {
  const delivered = readdirSync("delivered").map((part) => [part, 1]);
  return { bolts: 120, nuts: 75, washers: 0, ...Object.fromEntries(delivered) };
}

export function discard(part) {
  rmSync(`delivered/${part}`, { force: true });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const [verb, part] = process.argv.slice(2);
  if (verb === "deliver") {
    writeFileSync(`delivered/${part}`, "");
    console.log(part);
  } else if (verb === "discard") {
    discard(part);
  } else {
    process.exitCode = existsSync(`delivered/${part}`) === (verb === "has") ? 0 : 1;
  }
}
