// A queue of answers and their marks. A row is one student's answer to one part;
// an entry is the rows that are marked in one go, because their answers and marks are identical.

import { ask } from "./api.js";

const ANSWERS_KEPT = 12;

export const scoreOf = (row) => row.manual ?? row.auto;
export const waits = (row) => scoreOf(row) === null || row.flag !== "";
export const choiceOf = ({ ticked, adjustment, comment }) => ({ ticked, adjustment, comment });
export const linesOf = (comment) => comment.split("\n").filter((line) => line.trim());

function groupBy(things, keyOf) {
  const groups = new Map();
  for (const thing of things) {
    const key = keyOf(thing);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(thing);
  }
  return groups;
}

const likeness = (row) => JSON.stringify([row.part, row.content, choiceOf(row), row.auto, row.flag, row.extra]);
const grouped = (rows) => [...groupBy(rows, likeness).values()];

export class Queue {
  // `path` is such as "part/KEY"; `having` narrows it to the answers with one rubric item.
  static async load(path, having) {
    return new Queue(path, having, await ask(`queue/${path}`));
  }

  constructor(path, having, { rows, parts, change, written }) {
    Object.assign(this, { path, having, parts, change, written, open: {}, at: 0 });
    this.rows = new Map(rows.map((row) => [row.id, row]));
    this.entries = grouped(rows.filter((row) => !having || row.ticked.includes(having)));
    this.isReview = !this.waiting || path.startsWith("student"); // then "next" simply turns the page
    this.answers = new Map();
    this.banks = new Map();
    const lines = rows.flatMap((row) => linesOf(row.comment).map((line) => ({ line, row })));
    const commonestFirst = [...groupBy(lines, ({ line }) => line).values()].sort((a, b) => b.length - a.length);
    for (const { line, row } of commonestFirst.flat()) this.bank(row.part).add(line);
  }

  get entry() { return this.entries[this.at]; }
  get row() { return this.entry[0]; }
  get part() { return this.parts[this.row.part]; }
  get waiting() { return this.entries.flat().filter(waits).length; }

  // Comments used on a part. They keep their order, and so their keys.
  bank(part) {
    if (!this.banks.has(part)) this.banks.set(part, new Set());
    return this.banks.get(part);
  }

  update(rows) {
    for (const row of rows.filter(({ id }) => this.rows.has(id))) {
      Object.assign(this.rows.get(row.id), row);
      for (const line of linesOf(row.comment)) this.bank(row.part).add(line);
    }
    if (!rows.length || !this.entries.length) return;
    const current = this.row;
    this.entries = this.entries.flatMap((entry) => (entry.length > 1 ? grouped(entry) : [entry]));
    this.at = this.find(current.id);
  }

  async catchUp() {
    const news = await ask(`news/${this.change}`);
    Object.assign(this, { change: news.change, open: news.open });
    for (const [key, rubric] of Object.entries(news.rubrics)) Object.assign(this.parts[key] ?? {}, rubric);
    this.update(news.rows);
  }

  find(id) {
    return this.entries.findIndex((entry) => entry.some((row) => row.id === id));
  }

  split() {
    this.entries.splice(this.at, 1, ...this.entry.map((row) => [row]));
  }

  openedBy(entry) {
    return entry.map((row) => this.open[row.id]).find(Boolean);
  }

  // The next entry that waits and that no one else has open, or -1.
  nextWaiting(from = this.at) {
    const count = this.entries.length;
    const order = Array.from({ length: count }, (_, step) => (from + 1 + step) % count);
    return order.find((at) => waits(this.entries[at][0]) && !this.openedBy(this.entries[at])) ?? -1;
  }

  answer(at) {
    const { id, content } = this.entries[at][0];
    const key = id + content;
    if (!this.answers.has(key)) {
      const request = ask(`answer/${id}`);
      request.catch(() => this.answers.delete(key));
      this.answers.set(key, request);
      if (this.answers.size > ANSWERS_KEPT) this.answers.delete(this.answers.keys().next().value);
    }
    return this.answers.get(key);
  }
}
