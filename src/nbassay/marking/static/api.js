// Talking to the server, and doing one thing at a time.

import { alert } from "./dom.js";

const GONE = "The server does not answer. Start `nbassay mark` again and open its new link. Every earlier mark is saved.";

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.isConflict = status === 409;
  }
}

export async function ask(path, body) {
  const post = { method: "POST", keepalive: path === "open", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body ? post : {}).catch(() => {
    throw new Refused(GONE);
  });
  if (!response.ok) throw new Refused(await response.text(), response.status);
  return response.json();
}

let last = Promise.resolve();
let pending = 0;
let failures = 0;

export const isBusy = () => pending > 0;

// Keys typed ahead wait their turn, so each acts on the answer that it was meant for.
// After a failure they are dropped, since that answer never came.
export function inTurn(task) {
  const failuresBefore = failures;
  document.body.ariaBusy = ++pending > 0;
  last = last
    .then(() => failures === failuresBefore && task())
    .catch((error) => {
      failures += 1;
      alert(error.title ?? "That did not work", error.message);
    })
    .finally(() => (document.body.ariaBusy = --pending > 0));
}

export function dropKeysTypedAhead() {
  failures += 1;
}
