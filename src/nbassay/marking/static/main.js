// Connects the address, the keyboard and the mouse to the overview and the desk.

import { inTurn, isBusy } from "./api.js";
import * as desk from "./desk.js";
import { $, h } from "./dom.js";
import { drawStudents, openOverview } from "./overview.js";

const KEYS = {
  0: "zero", f: "full", r: "repeat", k: "keep", x: "clear", u: "undo", g: "split",
  "+": "raise", "=": "raise", "-": "lower",
  enter: "next", arrowleft: "previous", arrowright: "following",
  "[": "previousQuestion", "]": "nextQuestion", o: "overview",
  q: "question", m: "model", w: "notebook",
};
const FIELDS = { c: "#comment", s: "#score" };

// On a slow link a comment can be begun before its answer, and that answer's comment, have come.
let isTypingAhead = false;
let isScoreTyped = false;

const run = (name, argument) => inTurn(() => (desk.isOpen() || name === "undo") && desk.commands[name](argument));

function route() {
  const [path, query] = location.hash.slice(1).split("?");
  inTurn(() => {
    desk.closeQueue();
    $("#overview").hidden = true;
    return path ? desk.openQueue(path, new URLSearchParams(query).get("having")) : openOverview();
  });
}

function onKey(event) {
  const key = event.key.toLowerCase();
  if ($("dialog[open]") || event.target.matches("textarea, input:not([type=checkbox])")) return;
  if (key === "?") return $("#help").showModal();
  if (event.altKey || (!location.hash.slice(1) && key !== "u")) return;
  // Enter belongs to a link or button that was reached with Tab.
  if (key === "enter" && event.target.matches("a, button, summary")) return;
  const digit = event.code.match(/^Digit([1-9])$/)?.[1];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" || event.shiftKey) return;
    run("undo");
  } else if (event.repeat && !key.startsWith("arrow")) return; // a held key must not mark blindly
  else if (/^[1-9]$/.test(key)) run("toggle", key - 1);
  else if (digit && event.shiftKey) run("reuseNumber", digit - 1);
  else if (key in KEYS) run(KEYS[key]);
  else if (key in FIELDS) startTyping($(FIELDS[key]));
  else return;
  event.preventDefault();
}

function startTyping(field) {
  field.focus();
  if (field === $("#score")) return field.select();
  field.value = "";
  isTypingAhead = true;
  inTurn(() => {
    if (document.activeElement !== field) return;
    field.value = desk.afterComment(field.value);
    isTypingAhead = false;
    desk.commands.offer();
  });
}

function onCommentLeft(event) {
  if (!$("dialog[open]")) run(isTypingAhead ? "addToComment" : "comment", event.target.value);
  isTypingAhead = false;
}

function onClick(event) {
  const { command, argument } = event.target.closest("[data-command]")?.dataset ?? {};
  const completes = command === "reuse" && document.activeElement === $("#comment");
  if (completes) complete(argument);
  // Leaving a field saves it before the command runs, and Enter still means "next" afterwards.
  if (event.detail && event.target.closest("#desk :is(button, summary, a), #names")) leaveField();
  if (command === "help") $("#help").showModal();
  else if (command && !completes) run(command, argument);
  else if (event.target.closest("[data-close], #zoom")) event.target.closest("dialog").close();
  else if (event.target.matches("#reading img")) zoom(event.target);
}

const leaveField = () => $("#reading").focus({ preventScroll: true });
const complete = (line) => ($("#comment").value = [...$("#comment").value.split("\n").slice(0, -1), line].join("\n"));

function zoom(picture) {
  const dialog = h("dialog", { id: "zoom", onclose: () => dialog.remove() }, picture.cloneNode());
  document.body.append(dialog);
  dialog.showModal();
}

// A field saves when it is left, by Enter, Escape or a click elsewhere.
function onFieldKey(event) {
  const field = event.target;
  const offer = field === $("#comment") && event.key === "Tab" && !event.shiftKey && desk.completion();
  if (offer) complete(offer);
  else if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
  event.preventDefault();
  event.stopPropagation();
  leaveField();
}

for (const field of [$("#comment"), $("#score")]) field.addEventListener("keydown", onFieldKey);
$("#comment").addEventListener("blur", onCommentLeft);
$("#comment").addEventListener("input", () => run("offer"));
$("#score").addEventListener("input", () => (isScoreTyped = true));
$("#score").addEventListener("blur", (event) => {
  if (isScoreTyped) run("score", event.target.value);
  isScoreTyped = false;
});
// Otherwise the field's save would redraw the button between press and release, and lose the click.
$("#desk").addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
$("#question summary").addEventListener("click", () => ($("#question").dataset.chosen = true));
$("#search").addEventListener("input", drawStudents);
$("#names").checked = false; // browsers restore it after a reload
$("#names").addEventListener("change", () => (drawStudents(), run("redraw")));
addEventListener("beforeunload", (event) => (isBusy() || desk.hasUnsavedComment()) && event.preventDefault());
addEventListener("pagehide", desk.stepAway);
addEventListener("keydown", onKey);
addEventListener("click", onClick);
addEventListener("hashchange", route);
route();
