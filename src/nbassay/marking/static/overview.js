// The first screen: what is waiting, question by question, and every student.

import { ask } from "./api.js";
import { $, alert, alias, fill, h, number, plural, showsNames } from "./dom.js";

const STUDENTS_LISTED = 10;
const QUEUES = {
  undecided: ["Undecided answers", "The grader would not guess."],
  attention: ["Need attention", "Work that was not graded."],
  flagged: ["Marks to look at again", "Changed after marking."],
};
const TONES = { complete: "full", "needs attention": "some", flagged: "some", missing: "none" };

let students;

const cell = (className, ...children) => h("td", { className }, ...children);
const head = (...names) => h("thead", {}, h("tr", {}, names.map(([name, className = ""]) => h("th", { className }, name))));

export async function openOverview() {
  const overview = await ask("overview");
  $("#heading").textContent = $("#progress").textContent = "";
  fill($("#queues"), Object.keys(QUEUES).map((name) => card(name, overview[name])));
  const written = overview.parts.filter((part) => !part.automatic);
  drawParts($("#written"), written);
  drawParts($("#automatic"), overview.parts.filter((part) => part.automatic));

  const part = written.find(({ done, total }) => done < total);
  const next = part ? `part/${part.key}` : Object.keys(QUEUES).find((name) => overview[name]);
  Object.assign($("#start"), { href: `#${next}`, hidden: !next });
  fill($("#start"), "Mark what is waiting ", h("kbd", {}, "Enter"));
  $("#finished").hidden = true;
  $("#overview").hidden = false;
  $("#start").focus();
  // Totals take longest to work out, so marking need not wait for them.
  ask("students").then((list) => takeStudents(list, next), (error) => alert("Students cannot be listed", error.message));
}

function takeStudents(list, isAnythingWaiting) {
  students = list.sort((a, b) => a.key.localeCompare(b.key));
  const outdated = students.filter(({ state }) => ["stale", "not graded"].includes(state)).length;
  $("#outdated").hidden = !outdated;
  $("#outdated span").textContent = `${plural(outdated, "submission")} must be graded, or graded again.`;
  $("#finished").hidden = Boolean(isAnythingWaiting || outdated);
  drawStudents();
}

function card(name, count) {
  const [title, why] = QUEUES[name];
  const properties = { href: `#${name}`, className: count ? "card some" : "card" };
  return h("a", properties, h("b", {}, count), h("span", {}, title), h("span", { className: "faint" }, count ? why : "None are waiting."));
}

function drawParts(table, parts) {
  const line = ({ key, title, done, total, mean, max }) => {
    const bar = h("span", { className: done === total ? "bar full" : "bar" }, h("span"));
    bar.firstChild.style.width = `${total ? (100 * done) / total : 0}%`;
    return h(
      "tr",
      {},
      cell("", h("a", { href: `#part/${key}`, html: title })),
      cell("wide-only", bar),
      cell("number", `${done} / ${total}`),
      cell("number", `${mean === null ? "–" : mean.toFixed(1)} / ${number(max)}`),
    );
  };
  fill(table, head(["Question"], ["", "wide-only"], ["Marked", "number"], ["Mean", "number"]), h("tbody", {}, parts.map(line)));
}

export function drawStudents() {
  if (!students) return;
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain($("#search").value).split(/[\s,]+/).filter(Boolean);
  const found = students.filter(({ key, name, state }) => words.every((word) => plain(`${alias(key)} ${name} ${state}`).includes(word)));
  const line = ({ key, name, state, total, graded }) =>
    h(
      "tr",
      {},
      cell("", h(graded ? "a" : "span", { href: `#student/${key}` }, showsNames() ? name : alias(key))),
      cell("", h("span", { className: `points ${TONES[state] ?? "waiting"}` }, state)),
      cell("number", total === null ? "–" : number(total)),
    );
  const rest = found.length - STUDENTS_LISTED;
  fill(
    $("#students"),
    head(["Student"], ["State"], ["Grade", "number"]),
    h("tbody", {}, found.slice(0, STUDENTS_LISTED).map(line)),
    rest > 0 && h("caption", { className: "faint" }, `and ${rest} more; search to find them`),
  );
}
