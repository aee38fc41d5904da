// What the TA can do at the desk. Each command runs in its turn and saves before it ends.

import { ask, dropKeysTypedAhead } from "./api.js";
import { $, number, plural } from "./dom.js";
import { editRubric } from "./editor.js";
import { Queue, choiceOf, linesOf, scoreOf, waits } from "./queue.js";
import { drawAnswer, drawBank, drawMark, offeredComments } from "./view.js";

const STEP = 0.5; // points

let queue;
let lastGiven; // {part, choice} on the answer that was marked before this one
let givenHere;
let awaitingReason; // an override that is saved once it has a reason
const undoable = []; // {action, path, id}

export async function openQueue(path, having, id) {
  const opened = await Queue.load(path, having);
  if (!opened.entries.length) return location.replace("#");
  queue = opened;
  await queue.catchUp();
  const firstWaiting = queue.entries.findIndex(([row]) => waits(row));
  $("#desk").hidden = false;
  $("#overview").hidden = true;
  await show([queue.find(id), queue.isReview ? 0 : queue.nextWaiting(-1), firstWaiting].find((at) => at >= 0));
}

export function stepAway() {
  if (queue) ask("open", { answers: [] }).catch(() => {});
}

export function closeQueue() {
  stepAway();
  queue = undefined;
  $("#desk").hidden = true;
}

export const isOpen = () => queue !== undefined;
export const hasUnsavedComment = () => isOpen() && $("#comment").value.trim() !== queue.row.comment;
export const afterComment = (text) => (queue.row.comment ? `${queue.row.comment}\n${text}` : text);
export const completion = () => offeredComments(queue)[0];

async function show(at) {
  const answer = await queue.answer(at);
  queue.at = at;
  [lastGiven, givenHere, awaitingReason] = [givenHere ?? lastGiven, undefined, undefined];
  if (!document.activeElement.matches("#comment, #score")) $("#reading").focus({ preventScroll: true });
  drawAnswer(queue, answer);
  drawMark(queue);
  // These two only make things smoother; a server that is gone shows at the next save.
  ask("open", { answers: queue.entry.map((row) => row.id) }).catch(() => {});
  for (const ahead of [queue.nextWaiting(), at + 1]) if (queue.entries[ahead]) queue.answer(ahead);
}

const clamp = (score) => Math.min(Math.max(score, 0), queue.part.max);
const tickedPoints = (ticked) => queue.part.items.reduce((sum, item) => sum + (ticked.includes(item.id) ? item.points : 0), 0);

async function save(change) {
  const { row, part, entry, path } = queue;
  const choice = { ...choiceOf(row), ...change };
  const overrides = choice.adjustment !== null && clamp(tickedPoints(choice.ticked) + choice.adjustment) !== row.auto;
  if (part.automatic && row.auto !== null && overrides && !choice.comment) return askForReason(choice);
  awaitingReason = undefined;
  const seen = Object.fromEntries(entry.map((member) => [member.id, member.seen]));
  try {
    const { action, rows } = await ask("mark", { ...choice, seen, rubric: part.version });
    undoable.push({ action, path, id: row.id });
    givenHere = { part: row.part, choice };
    queue.update(rows);
    drawMark(queue);
  } catch (error) {
    error.title = "Your mark was not saved";
    if (error.isConflict) error.message += " The page now shows it as it is; change it if you disagree.";
    if (choice.comment !== row.comment) error.message += `\n\nYour comment was: ${choice.comment}`;
    if (error.isConflict) await openQueue(path, queue.having, row.id);
    else drawMark(queue);
    throw error;
  }
}

function askForReason(choice) {
  awaitingReason = choice;
  dropKeysTypedAhead();
  const score = number(clamp(tickedPoints(choice.ticked) + choice.adjustment));
  drawMark(queue);
  $("#saved").textContent = `To give ${score}, type a reason and press Enter.`;
  $("#comment").focus();
}

function setScore(score) {
  const { ticked } = queue.row;
  return save({ ticked, adjustment: Math.round((score - tickedPoints(ticked)) * 1e6) / 1e6 });
}

async function move(step) {
  await queue.catchUp();
  await show(Math.min(Math.max(queue.at + step, 0), queue.entries.length - 1));
}

function turnQuestion(step) {
  const key = queue.written[queue.written.indexOf(queue.row.part) + step];
  location.hash = key ? `part/${key}` : "";
}

const fold = (details) => (details.open = !details.open);

export const commands = {
  toggle(at) {
    const { row, part } = queue;
    const item = part.items[at];
    if (!item) return;
    const others = row.ticked.filter((id) => id !== item.id);
    const ticked = row.ticked.includes(item.id) ? others : [...others, item.id];
    // Without items to earn, deductions come off the full score. Otherwise items replace a typed score.
    const hasCredits = part.items.some(({ points }) => points > 0);
    const keeps = row.adjustment !== null && (row.ticked.length > 0 || item.points <= 0);
    return save({ ticked, adjustment: keeps ? row.adjustment : hasCredits ? 0 : part.max });
  },
  full() {
    const ticked = queue.part.items.filter((item) => item.points > 0).map((item) => item.id);
    return save({ ticked, adjustment: ticked.length ? 0 : queue.part.max });
  },
  zero: () => save({ ticked: [], adjustment: 0 }),
  clear: () => save({ ticked: [], adjustment: null, comment: "" }),
  keep: () => queue.row.flag && save({}),
  repeat: () => lastGiven?.part === queue.row.part && save(lastGiven.choice),
  raise: () => setScore(clamp((scoreOf(queue.row) ?? 0) + STEP)),
  lower: () => setScore(clamp((scoreOf(queue.row) ?? queue.part.max) - STEP)),
  score(text) {
    const score = Number(text.trim().replace(",", "."));
    if (!text.trim()) return save({ ticked: [], adjustment: null });
    if (score >= 0 && score <= queue.part.max) return setScore(score);
    drawMark(queue);
    throw Object.assign(new Error(`A score is a number from 0 to ${number(queue.part.max)}.`), { title: "Your mark was not saved" });
  },
  comment(text) {
    const comment = text.trim();
    if (awaitingReason && comment) return save({ ...awaitingReason, comment });
    if (comment !== queue.row.comment) return save({ comment });
    awaitingReason = undefined;
    drawMark(queue);
  },
  addToComment: (text) => commands.comment(afterComment(text)),
  offer: () => drawBank(queue),
  reuse(line) {
    const lines = linesOf(queue.row.comment);
    const kept = lines.filter((other) => other !== line);
    return commands.comment((lines.includes(line) ? kept : [...kept, line]).join("\n"));
  },
  reuseNumber: (at) => offeredComments(queue)[at] && commands.reuse(offeredComments(queue)[at]),

  async undo() {
    const last = undoable.pop();
    if (!last) return void ($("#saved").textContent = "Nothing to undo");
    const { rows } = await ask("undo", { action: last.action });
    givenHere = undefined;
    queue?.update(rows);
    if (queue?.find(last.id) >= 0) return show(queue.find(last.id));
    history.pushState(null, "", `#${last.path}`);
    await openQueue(last.path, undefined, last.id);
  },

  async next() {
    await queue.catchUp();
    const at = queue.isReview ? queue.at + 1 : queue.nextWaiting();
    if (queue.entries[at] && at !== queue.at) return show(at);
    dropKeysTypedAhead();
    if (!waits(queue.row)) return void (location.hash = "");
    drawMark(queue);
    $("#saved").textContent = "There is no other answer to go to.";
  },
  previous: () => move(-1),
  following: () => move(1),
  jump: (at) => move(at - queue.at),
  nextSubmission: () => show(Math.max(queue.entries.findIndex(([row], at) => at > queue.at && row.student !== queue.row.student), 0)),
  previousQuestion: () => turnQuestion(-1),
  nextQuestion: () => turnQuestion(1),
  overview: () => (location.hash = ""),
  split() {
    queue.split();
    return show(queue.at);
  },
  redraw: () => show(queue.at),
  question: () => ($("#question").dataset.chosen = fold($("#question"))),
  model: () => fold($("#model")),
  notebook: () => $("#whole").click(),
  editRubric: () =>
    editRubric(queue.part, async (items) => {
      const { rescored } = await ask(`rubric/${queue.row.part}`, { items, rubric: queue.part.version }).finally(() => queue.catchUp());
      drawMark(queue);
      $("#saved").textContent = `Rubric saved; ${plural(rescored, "answer")} re-scored`;
    }),
};
