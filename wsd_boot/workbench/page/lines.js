// Lines of text, and the concordance that filters them.
const LEAST_CERTAIN = 10;

function sentence(item, [left, target, right] = item.line) {
  return html("span", { class: item.isMixed ? "sentence" : "sentence aligned", dir: item.dir },
    html("span", { class: "before" }, html("span", {}, left)),
    html("span", { class: "after" }, html("b", {}, target), right));
}

const answer = (item) => html("span", { class: "answer" },
  isUnlabelled(item) ? unlabelledChip() : [chip(item.sense), item.confidence.toFixed(2)]);

// A list is one stop for the Tab key, and the arrow keys move within it.
function lineButton(item, number, withAnswer = true) {
  const button = html("button", {
    class: "line", tabindex: number ? -1 : 0, "aria-pressed": item === pinned, onclick: () => pin(item),
    onkeydown(event) {
      const next = { ArrowDown: button.nextElementSibling, ArrowUp: button.previousElementSibling }[event.key];
      if (!next?.item) return;
      event.preventDefault();
      next.focus();
      if (pinned) pin(next.item);
    },
  }, sentence(item), withAnswer && answer(item));
  return Object.assign(button, { item });
}

// The lines with a sense, "unlabelled" or "" for any; and with a seed, "<seed> disputed" or "" for any.
// Every count that opens some lines is the length of this list, so the two always agree.
function linesWith(sense, seedChoice) {
  const [seed, disputed] = String(seedChoice).split(" ");
  const hasSense = (item) => sense === "" || String(sense) === (isUnlabelled(item) ? "unlabelled" : String(item.sense));
  const disputes = (item) => !isUnlabelled(item) && item.sense !== word.seeds[seed].sense;
  const hasSeed = (item) => !seed || (item.seeds.includes(Number(seed)) && (!disputed || disputes(item)));
  return word.items.filter((item) => item.line && hasSense(item) && hasSeed(item));
}

function drawLines() {
  const [low, high] = $("#line-confidence").value.split(" ").map(Number);
  const things = linesWith($("#line-sense").value, $("#line-seed").value).filter((item) =>
    item.confidence >= low && item.confidence < high && matches(item.line.join(""), "#line-search"));
  drawPaged({
    list: $("#lines"), more: $("#more-lines"), status: $("#line-count"), things,
    draw: (item, number) => lineButton(item, number),
    total: word.items.length, leftOut: word.linesLeftOut, noun: "different lines",
  });
}

function showLines(sense, seed) {
  [$("#line-sense").value, $("#line-seed").value] = [sense, seed];
  [$("#line-search").value, $("#line-confidence").selectedIndex] = ["", 0];
  drawLines();
  $("#lines").closest("section").scrollIntoView();
  $("#lines .line")?.focus({ preventScroll: true });
}

function drawConcordance() {
  $("#line-sense").replaceChildren(option("", "Every sense"), ...word.senses.map(({ name }, n) => option(n, name)),
    ...(word.items.some(isUnlabelled) ? [option("unlabelled", "unlabelled")] : []));
  $("#line-seed").replaceChildren(option("", "With or without a seed"), ...word.seeds.flatMap(({ text }, n) =>
    [option(n, `Hits of '${text}'`), option(`${n} disputed`, `Disputes of '${text}'`)]));
  for (const section of document.querySelectorAll(".text")) section.hidden = !hasText();
  $("#no-text").hidden = hasText();
  const unsure = linesWith("", "").sort((a, b) => a.confidence - b.confidence);
  $("#unsure").replaceChildren(...unsure.slice(0, LEAST_CERTAIN).map((item, number) => lineButton(item, number)));
  drawLines();
}

for (const control of ["sense", "seed", "confidence", "search"]) $(`#line-${control}`).oninput = drawLines;
