"use strict";
// Corpus text reaches the page only as text nodes, never as markup.
const $ = (selector) => document.querySelector(selector);
const { palette, words } = JSON.parse($("#data").textContent);
const SHOWN = 300;
const STOPPED = {
  no_change: "Stopped when no label changed.",
  cycle: "Stopped when the labels began to repeat.",
  no_gain: "Stopped when no feature gained.",
  max_rounds: "Stopped at the round limit.",
};
let word, sample;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS($("#map").namespaceURI, tag), attributes, children);
const colour = (sense) => palette[sense % palette.length];
const chip = (sense) => html("span", { class: "chip", style: `--c:${colour(sense)}` }, word.senses[sense].name);
const count = (value) => value.toLocaleString("en");
const number = (text) => html("td", { class: "number" }, text);
const matches = (text, box) => text.toLowerCase().includes($(box).value.trim().toLowerCase());
const showing = (found, total) => `${count(Math.min(found, SHOWN))} shown of ${count(total)}`;

function drawSenses() {
  const total = word.senses.reduce((sum, sense) => sum + sense.labelled, 0) || 1;
  $("#shares").replaceChildren(
    ...word.senses.map((sense, j) => html("span", { style: `--c:${colour(j)}; flex:${sense.labelled}` })));
  $("#senses").replaceChildren(...word.senses.map((sense, j) => html("div", { style: `--c:${colour(j)}` },
    html("strong", {}, `${sense.name} ${Math.round(100 * sense.labelled / total)}%`),
    html("div", {}, `${count(sense.labelled)} labelled, from ${count(sense.seeded)} seeded`),
    html("div", { class: "quiet" }, [sense.seeds.join(", "), sense.definition].filter(Boolean).join(" · ")))));
}

function showTip(event, item) {
  const tip = $("#tip");
  tip.replaceChildren(
    html("p", {}, item.left, html("b", {}, item.target), item.right), chip(item.sense), ` ${item.confidence.toFixed(2)}`);
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - 420))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

function drawMap() {
  $("#map").replaceChildren(...sample.map((item) => {
    const point = svg("circle", {
      cx: 12 + 576 * item.x, cy: 12 + 416 * item.y, r: sample.length > 600 ? 3.2 : 5, fill: colour(item.sense),
      "fill-opacity": 0.15 + 0.65 * item.confidence ** 3, stroke: item.round === 0 ? "CanvasText" : "none",
      "stroke-opacity": 0.55,
    });
    point.onmouseenter = (event) => showTip(event, item);
    point.onmouseleave = () => { $("#tip").hidden = true; };
    return point;
  }));
}

function drawRules() {
  const rules = word.rules.filter(([rule, sense]) => matches(`${rule} ${word.senses[sense].name}`, "#rule-search"));
  const sorted = $("#rules th[aria-sort]");
  if (sorted) {
    const [column, sign] = [sorted.cellIndex, sorted.getAttribute("aria-sort") === "ascending" ? 1 : -1];
    rules.sort((a, b) => sign * (column ? a[column] - b[column] : a[0].localeCompare(b[0])));
  }
  $("#rule-count").textContent = showing(rules.length, $("#rule-search").value ? rules.length : word.ruleCount);
  $("#rules tbody").replaceChildren(...rules.slice(0, SHOWN).map(([rule, sense, weight, seen]) =>
    html("tr", {}, html("td", {}, rule), html("td", {}, chip(sense)), number(weight.toFixed(2)), number(count(seen)))));
}

const line = (item) => html("tr", { title: item.left + item.target + item.right },
  html("td", { class: "left" }, html("div", {}, html("span", {}, item.left))),
  html("td", { class: "right" }, html("b", {}, item.target), item.right),
  html("td", { class: "sense" }, chip(item.sense)), number(item.confidence.toFixed(2)));

function drawLines() {
  const [low, high] = $("#line-confidence").value.split(" ").map(Number);
  const sense = $("#line-sense").selectedIndex - 1;
  const found = sample.filter((item) => (sense < 0 || item.sense === sense) && item.confidence >= low
    && item.confidence < high && matches(item.left + item.target + item.right, "#line-search"));
  $("#line-count").textContent = showing(found.length, found.length);
  $("#lines tbody").replaceChildren(...found.slice(0, SHOWN).sort((a, b) => b.confidence - a.confidence).map(line));
}

function drawRounds() {
  const last = Math.max(1, ...sample.map((item) => item.round));
  const steps = Math.min(last, 24);
  const width = 590 / (steps + 1);
  const shapes = [];
  for (let step = 0; step <= steps; step++) {
    const round = Math.round(step * last / steps);
    let top = 238;
    word.senses.forEach((sense, j) => {
      const size = sample.filter((item) => item.sense === j && item.round >= 0 && item.round <= round).length;
      const height = 230 * size / sample.length;
      top -= height;
      shapes.push(svg("rect", { x: 5 + width * (step + 0.1), y: top, width: 0.8 * width, height, fill: colour(j) },
        svg("title", {}, `${sense.name}: ${size} by round ${round}`)));
    });
    if (steps < 13 || step % 3 === 0) {
      shapes.push(svg("text", { x: 5 + width * (step + 0.5), y: 255, "text-anchor": "middle" }, count(round)));
    }
  }
  $("#growth").replaceChildren(...shapes);
  $("#stopped").textContent = `${STOPPED[word.stopped]} H and K are the bootstrap's cross-entropies, in nats.`;
  $("#history tbody").replaceChildren(...word.history.map((row) =>
    html("tr", {}, ...row.map((value) => number(value === null ? "∞" : count(Math.round(value)))))));
}

function choose(index) {
  word = words[index];
  sample = word.sample.map(([left, target, right, sense, confidence, round, x, y]) =>
    ({ left, target, right, sense, confidence, round, x, y }));
  [...$("#words").children].forEach((button, n) => button.setAttribute("aria-current", n === index));
  $("#word").textContent = word.name;
  $("#count").textContent = `${count(word.occurrences)} occurrences`;
  $("#line-sense").replaceChildren(
    html("option", {}, "Every sense"), ...word.senses.map((sense) => html("option", {}, sense.name)));
  for (const section of document.querySelectorAll(".text")) section.hidden = !word.hasText;
  $("#no-text").hidden = word.hasText;
  $("#unsure tbody").replaceChildren(...[...sample].sort((a, b) => a.confidence - b.confidence).slice(0, 10).map(line));
  for (const draw of [drawSenses, drawMap, drawRules, drawLines, drawRounds]) draw();
}

$("#words").hidden = words.length < 2;
$("#words").append(...words.map(({ name }, index) =>
  Object.assign(html("button", {}, name), { onclick: () => choose(index) })));
for (const heading of document.querySelectorAll("#rules th")) {
  heading.onclick = () => {
    const [first, second] = heading.cellIndex > 1 ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = heading.getAttribute("aria-sort") === first ? second : first;
    $("#rules th[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    drawRules();
  };
}
$("#rule-search").oninput = drawRules;
for (const control of ["#line-sense", "#line-confidence", "#line-search"]) $(control).oninput = drawLines;
choose(0);
