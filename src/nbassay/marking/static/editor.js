// The dialog in which a rubric's items are reworded, re-weighted or added.

import { inTurn } from "./api.js";
import { $, fill, h, number } from "./dom.js";

const MOST_ITEMS = 9;

export function editRubric(part, save) {
  const list = $("#editor-items");
  const line = ({ id = "", points = "", text = "" }) =>
    h(
      "div",
      { item: id },
      h("input", { type: "number", step: "any", value: points, min: -part.max, max: part.max, ariaLabel: "Points", placeholder: "−0.5" }),
      h("textarea", { value: text, rows: 2, maxLength: 500, ariaLabel: "Item", placeholder: "What the answer does, or lacks" }),
    );
  const filled = () => [...list.children].filter((row) => row.item || row.lastChild.value.trim());
  const read = () => filled().map((row) => ({ id: row.item || null, points: row.firstChild.valueAsNumber, text: row.lastChild.value }));

  list.oninput = () => {
    const sum = read().reduce((total, { points }) => total + Math.max(points || 0, 0), 0);
    $("#editor-sum").textContent = `The items add up to ${number(sum)} of ${number(part.max)}.`;
    $("#editor-sum").className = sum && Math.abs(sum - part.max) > 1e-6 ? "notice warning" : "faint";
    $("#editor-add").disabled = list.children.length >= MOST_ITEMS;
  };
  $("#editor-add").onclick = () => {
    list.append(line({}));
    list.lastChild.firstChild.focus();
    list.oninput();
  };
  $("#editor-save").onclick = () => {
    const fields = filled().flatMap((row) => [...row.children]);
    if (!fields.every((field) => Object.assign(field, { required: true }).reportValidity())) return;
    const items = read();
    $("#editor").close();
    inTurn(() => save(items));
  };
  fill(list, (part.items.length ? part.items : [{}]).map(line));
  list.oninput();
  $("#editor").showModal();
}
