// Draws the desk: the answer on the left and its mark on the right.

import { $, alias, fill, h, number, plural, showsNames, signed, tone } from "./dom.js";
import { linesOf, scoreOf, waits } from "./queue.js";

const COMMENTS_OFFERED = 9;
const MOST_NEW = 0.4; // of its words; an answer that differs more is simply another answer

const notice = (kind, ...children) => h("div", { className: `notice ${kind}` }, ...children);
const button = (command, argument, properties, ...children) => {
  const element = h("button", properties, ...children);
  Object.assign(element.dataset, { command, argument });
  return element;
};
const nameOf = (row) => (showsNames() ? row.name : alias(row.student));

let shownPart, shownWords;

export function drawAnswer(queue, answer) {
  const { row, part, entry } = queue;
  // The question has been read by the second answer, unless the TA has chosen to keep it open.
  if (!$("#question").dataset.chosen) $("#question").open = shownPart !== part;
  if (shownPart !== part) drawQuestion(part);
  const isTextual = answer.words !== null;
  $("#answer").innerHTML = answer.html;
  $("#answer").hidden = !answer.html;
  $("#answer").dataset.id = row.id;
  const differences = markDifferences(row.part);
  fill(
    $("#who"),
    h("h2", {}, entry.length > 1 ? `${entry.length} identical answers` : nameOf(row)),
    entry.length > 1 && button("split", "", { className: "quiet" }, h("kbd", {}, "G"), " Split"),
    answer.html && isTextual && wordCount(answer.words, part.words),
    h("a", { id: "whole", href: `notebook/${row.student}#${row.part}`, target: "_blank" }, "Whole notebook"),
    entry.length > 1 && showsNames() && h("p", { className: "faint" }, entry.map(nameOf).join(", ")),
    differences && h("p", { className: "faint" }, differences),
  );
  fill($("#notices"), answerNotices(queue, answer));
  fill($("#evidence"), evidence(answer, part));
  $("#reading").scrollTop = 0;
  scrollTo(0, 0);
}

function drawQuestion(part) {
  shownPart = part;
  $("#heading").innerHTML = part.title;
  $("#question .prose").innerHTML = part.prompt;
  $("#question").hidden = !part.prompt;
  fill($("#model div"), part.model.map(([className, html]) => h("div", { className, html })));
  $("#model").hidden = !part.model.length;
  $("#maximum").textContent = `/ ${number(part.max)}`;
}

function wordCount(count, [fewest, most]) {
  const limit = most === undefined ? "" : fewest ? ` (${fewest} to ${most} asked)` : ` (at most ${most})`;
  const isOutside = count < fewest || count > most;
  return h("span", { id: "words", className: isOutside ? "points some" : "faint" }, plural(count, "word") + limit);
}

function answerNotices(queue, answer) {
  const { row, entry } = queue;
  const other = queue.openedBy(entry);
  const link = (name, at) =>
    h("a", { href: `file/${row.student}/${at}` }, showsNames() ? name : `file ${at + 1} (${name.match(/\.\w+$/) ?? "no type"})`);
  return [
    other && notice("warning", `${other} has this answer open.`),
    answer.attention &&
      notice(
        "warning",
        h("p", {}, h("b", {}, "This submission could not be graded. "), answer.notes.join(" ")),
        h("p", {}, "Tick Names to see whose it is. Mend it in submitted/ and run ", h("code", {}, "nbassay autograde"), ", or score each part here."),
        queue.path === "attention" && button("nextSubmission", "", {}, "Next submission"),
      ),
    answer.note && notice("warning", answer.note.split("`").map((text, at) => (at % 2 ? h("code", {}, text) : text))),
    answer.files.length > 0 && notice("", "Handed in: ", answer.files.flatMap((name, at) => [at ? ", " : "", link(name, at)])),
  ];
}

function evidence(answer, part) {
  const values = Object.entries(answer.values).map(([name, value]) =>
    h("div", {}, h("dt", {}, h("code", {}, name)), h("dd", {}, value)),
  );
  const section = (title, content) => h("section", {}, h("h3", {}, title), content);
  return [
    answer.formulas && section("Typeset", h("div", { className: "prose", html: answer.formulas })),
    answer.message && section("The grader's message", h("div", { className: "prose", html: answer.message })),
    answer.remarks?.length > 0 && section("Comment from formgrader", h("p", {}, answer.remarks.join(" "))),
    values.length > 0 && section("Their computed values", h("dl", { id: "values" }, values)),
    answer.context && section(part.automatic ? "Visible checks" : "Their figures", h("div", { className: "figures", html: answer.context })),
    !answer.attention && answer.notes.length > 0 && section("Repairs to the notebook", h("p", { className: "faint" }, answer.notes.join(" "))),
  ];
}

// Highlights each pair of neighbouring words that the answer shown before did not have,
// so that an added or missing "not" stands out in a row of similar answers.
function markDifferences(part) {
  const words = [];
  const walker = document.createTreeWalker($("#answer"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && words.length < 5000) {
    const node = walker.currentNode;
    for (const { 0: text, index } of node.data.matchAll(/\S+/g)) words.push({ node, text, index });
  }
  const pairs = [...words, { text: "" }].map(({ text }, at) => `${words[at - 1]?.text} ${text}`);
  const before = shownWords?.part === part && shownWords.id !== $("#answer").dataset.id && shownWords.pairs;
  shownWords = { part, id: $("#answer").dataset.id, pairs: new Set(pairs) };
  CSS.highlights?.clear();
  if (!before || !words.length || !CSS.highlights) return "";
  const fresh = words.filter((_, at) => !before.has(pairs[at]) || !before.has(pairs[at + 1]));
  if (!fresh.length || fresh.length > MOST_NEW * words.length) return "";
  const range = ({ node, text, index }, at) => {
    const joinsNext = fresh[at + 1]?.node === node && fresh[at + 1].index === index + text.length + 1;
    return new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + text.length + joinsNext });
  };
  CSS.highlights.set("fresh", new Highlight(...fresh.map(range)));
  return "Like the answer before; changed wording is highlighted.";
}

export function drawMark(queue) {
  const { row, part } = queue;
  const score = scoreOf(row);
  if (document.activeElement !== $("#score")) $("#score").value = score === null ? "" : number(score);
  $("#score").className = tone(waits(row) ? null : score, part.max);
  $("#saved").textContent = provenance(row, part);
  $("#keep").hidden = !row.flag;
  if (document.activeElement !== $("#comment")) $("#comment").value = row.comment;
  const overridable = part.automatic && row.auto !== null;
  $("#comment").placeholder = overridable ? "Reason for an override, which the student reads (C)" : "Comment for the student (C)";
  fill($("#rubric"), row.flag && notice("warning", `${row.flag} Mark it again, or keep the mark.`), rubric(queue));
  drawBank(queue);
  drawProgress(queue);
}

function provenance(row, part) {
  const extra = row.extra ? `, plus ${number(row.extra)} of extra credit` : "";
  if (row.manual === null) return row.auto === null ? "Not marked" : `${part.automatic ? "Automatic" : "Untouched"}${extra}`;
  const when = row.time && new Date(row.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const was = part.automatic && row.auto !== null ? `; automatic mark ${number(row.auto)}` : "";
  return `Saved by ${row.marker}${when ? `, ${when}` : ""}${was}${extra}`;
}

function rubric(queue) {
  const { row, part } = queue;
  const rows = [...queue.rows.values()].filter((other) => other.part === row.part);
  const items = part.items.map((item, at) => {
    const users = rows.filter((other) => other.ticked.includes(item.id)).length;
    const href = `#part/${row.part}?having=${encodeURIComponent(item.id)}`;
    return h(
      "div",
      { className: "item" },
      button(
        "toggle",
        at,
        { ariaPressed: row.ticked.includes(item.id), className: item.points < 0 ? "none" : "full" },
        h("kbd", {}, at + 1),
        h("span", { html: item.html }),
        h("b", { className: "number" }, signed(item.points)),
      ),
      h("a", { href, className: "faint", title: "Review the answers that have this item" }, users ? `×${users}` : ""),
    );
  });
  const sum = part.items.reduce((total, item) => total + Math.max(item.points, 0), 0);
  return [
    ...items,
    row.ticked.length > 0 && row.adjustment !== 0 && h("p", { className: "faint" }, `Adjusted by ${signed(row.adjustment)}`),
    sum > 0 && Math.abs(sum - part.max) > 1e-6 && notice("warning", `The items add up to ${number(sum)}, but the part is worth ${number(part.max)}.`),
  ];
}

// While a comment is being typed, the bank narrows to those that would complete its last line.
export function offeredComments(queue) {
  const typed = document.activeElement === $("#comment") ? $("#comment").value.split("\n").at(-1).trim().toLowerCase() : "";
  return [...queue.bank(queue.row.part)].filter((line) => line.toLowerCase().includes(typed));
}

export function drawBank(queue) {
  const used = linesOf(queue.row.comment);
  const isTyping = document.activeElement === $("#comment");
  const offers = offeredComments(queue).slice(0, COMMENTS_OFFERED).map((line, at) => {
    const key = isTyping ? (at ? "" : "Tab") : `⇧${at + 1}`;
    return button("reuse", line, { ariaPressed: used.includes(line) }, key && h("kbd", {}, key), h("span", {}, line));
  });
  fill($("#bank"), offers);
}

function drawProgress(queue) {
  const total = queue.entries.flat().length;
  $("#progress").textContent = `${total - queue.waiting} of ${total} marked`;
  $("#position").textContent = `${queue.at + 1} of ${queue.entries.length}${queue.having ? " with this item" : ""}`;
  $("#next span").textContent = queue.isReview ? "Next" : "Next unmarked";
  const strip = $("#strip");
  while (strip.children.length > queue.entries.length) strip.lastChild.remove();
  while (strip.children.length < queue.entries.length) strip.append(button("jump", strip.children.length, { tabIndex: -1 }));
  strip.classList.toggle("dense", queue.entries.length > 100);
  queue.entries.forEach(([row], at) => {
    const state = waits(row) ? "unmarked" : tone(scoreOf(row), queue.parts[row.part].max);
    const className = at === queue.at ? `${state} current` : state;
    if (strip.children[at].className !== className) strip.children[at].className = className;
  });
}
