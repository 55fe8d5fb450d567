"use strict";
// The page's state, and how elements are made. Corpus text reaches them only as text, never as markup.
const $ = (selector) => document.querySelector(selector);
const words = JSON.parse($("#data").textContent);
const PAGE_SIZE = 200;
let word;

// Unicode's direction overrides would reverse whatever follows them.
const withoutOverrides = (child) => (typeof child === "string" ? child.replace(/[\u202d\u202e]/g, "") : child);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean).map(withoutOverrides));
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS($("#map").namespaceURI, tag), attributes, children);

const count = (value) => value.toLocaleString("en");
const numberCell = (content) => html("td", { class: "number" }, content);
const isolated = (text) => html("bdi", {}, text);
const swatch = (colour, name) => html("span", { class: "chip", style: `--c:${colour}` }, isolated(name));
const chip = (sense) => swatch(word.senses[sense].colour, word.senses[sense].name);
const isUnlabelled = (item) => item.round === -1;
const isSeeded = (item) => item.seededAs !== null;
const hasText = () => word.source !== "none";
const option = (value, name) => html("option", { value }, name);
const unlabelledChip = () => html("span", { class: "chip unlabelled" }, "unlabelled");

// A search ignores letter case, and the shapes of apostrophes, quotation marks and letters.
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"');
const matches = (text, box) => folded(text).includes(folded($(box).value.trim()));

// Show the first of some things, and more at each press of a button. `leftOut` more are not in the page.
function drawPaged({ list, more, status, things, draw, total, leftOut, noun }) {
  const showMore = () => {
    const added = things.slice(list.children.length, list.children.length + PAGE_SIZE).map(draw);
    list.append(...added);
    more.hidden = list.children.length === things.length;
    status.textContent = `${count(list.children.length)} shown of ${count(things.length)}`
      + (things.length < total ? ` that match, among ${count(total)} ${noun}.` : ` ${noun}.`)
      + (leftOut ? ` This is a sample: ${count(leftOut)} more are in the page that report --full writes.` : "");
    return added;
  };
  list.replaceChildren();
  list.closest(".scroll").scrollTop = 0;
  more.onclick = () => showMore()[0].focus();
  showMore();
}
