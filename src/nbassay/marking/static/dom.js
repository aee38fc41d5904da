// Small helpers for the page. Text always goes in as text; `html` is only for what the server sanitised.

export const $ = (selector) => document.querySelector(selector);

export function h(tag, { html, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (html) element.innerHTML = html;
  fill(element, ...element.childNodes, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child || child === 0));
}

export const number = (value) => String(Math.round(value * 100) / 100).replace("-", "−");
export const signed = (value) => (value > 0 ? "+" : "") + number(value);
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const showsNames = () => $("#names").checked;
export const alias = (key) => `Student ${key.slice(0, 4).toUpperCase()}`;

export function tone(score, maximum) {
  if (score === null) return "waiting";
  return score >= maximum - 1e-6 ? "full" : score > 0 ? "some" : "none";
}

export function alert(title, text) {
  $("#alert h2").textContent = title;
  $("#alert p").textContent = text;
  if (!$("#alert").open) $("#alert").showModal();
}
