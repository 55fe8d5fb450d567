// Lines of text, and the panel that says why one got its sense.
const LEAST_CERTAIN = 10;
let pinned;

function sentence({ line: [left, target, right], dir }) {
  return html("span", { class: "sentence", dir },
    html("span", { class: "before" }, html("span", {}, left)),
    html("span", { class: "after" }, html("b", {}, target), right));
}

const answer = (item) => html("span", {},
  isUnlabelled(item) ? unlabelledChip() : [chip(item.sense), ` ${item.confidence.toFixed(2)}`]);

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

function inTraining(item) {
  if (item.round === undefined) return "It is not in the sample that the model keeps a record of.";
  if (isUnlabelled(item)) return "Training left it unlabelled.";
  const lastRound = word.history.at(-1)?.[0] ?? 0;
  if (item.round === 0) {
    const isSeeded = item.seeds ? item.seeds.length : !word.senses[item.trained].isOther;
    return [isSeeded ? "A seed labelled it " : "It started as an example of ", chip(item.trained), "."];
  }
  const when = item.round > lastRound ? "after the last round" : `in round ${item.round}`;
  return ["The bootstrap labelled it ", chip(item.trained), ` ${when}.`];
}

function why(item) {
  const seeds = item.seeds?.map((number) => word.seeds[number]);
  const named = seeds?.flatMap((seed) => [" ", isolated(`'${seed.text}'`), " for ", chip(seed.sense)]);
  return [
    html("p", {}, item.line ? sentence(item) : "The model does not keep this line."),
    html("p", {}, isUnlabelled(item) && [unlabelledChip(), " The model's guess is "], chip(item.sense),
      ` with confidence ${item.confidence.toFixed(2)}`, item.engine && `, by the ${item.engine}:`),
    html("ul", {}, item.evidence?.map((reason) => html("li", {}, reason))),
    html("p", { class: "quiet" }, seeds && (seeds.length ? ["Seeds that fire:", ...named, ". "] : "No seed fires. "),
      inTraining(item)),
  ];
}

function pin(item) {
  pinned = item;
  $("#pinned").hidden = !item;
  $("#why").replaceChildren(...(item ? why(item) : []));
  for (const button of document.querySelectorAll(".line")) button.setAttribute("aria-pressed", button.item === item);
  markPinned();
}

function hasChosenSense(item) {
  const chosen = $("#line-sense").value;
  return !chosen || chosen === (isUnlabelled(item) ? "unlabelled" : String(item.sense));
}

function hasChosenSeed(item) {
  const [seed, disputed] = $("#line-seed").value.split(" ");
  return !seed || (item.seeds.includes(Number(seed))
    && (!disputed || (item.trained ?? item.sense) !== word.seeds[seed].sense));
}

function drawLines() {
  const [low, high] = $("#line-confidence").value.split(" ").map(Number);
  const lines = word.items.filter((item) => item.line);
  const things = lines.filter((item) => hasChosenSense(item) && hasChosenSeed(item)
    && item.confidence >= low && item.confidence < high && matches(item.line.join(""), "#line-search"));
  drawPaged({
    list: $("#lines"), more: $("#more-lines"), status: $("#line-count"), things,
    draw: (item, number) => lineButton(item, number),
    total: lines.length, leftOut: word.linesLeftOut, noun: "different lines",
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
  const option = (value, name) => html("option", { value }, name);
  $("#line-sense").replaceChildren(option("", "Every sense"), ...word.senses.map(({ name }, n) => option(n, name)),
    ...(word.items.some(isUnlabelled) ? [option("unlabelled", "unlabelled")] : []));
  $("#line-seed").replaceChildren(option("", "With or without a seed"), ...word.seeds.flatMap(({ text }, n) =>
    [option(n, `Hits of '${text}'`), option(`${n} disputed`, `Disputes of '${text}'`)]));
  $("#line-source").textContent = word.source === "model"
    ? "These are the lines that the model keeps. To see every line, give report the corpus." : "";
  for (const section of document.querySelectorAll(".text")) section.hidden = word.source === "none";
  $("#no-text").hidden = word.source !== "none";
  const unsure = word.items.filter((item) => item.line).sort((a, b) => a.confidence - b.confidence);
  $("#unsure").replaceChildren(...unsure.slice(0, LEAST_CERTAIN).map((item, number) => lineButton(item, number)));
  drawLines();
}

for (const control of ["sense", "seed", "confidence", "search"]) $(`#line-${control}`).oninput = drawLines;
$("#unpin").onclick = () => pin(null);
addEventListener("keydown", (event) => event.key === "Escape" && pin(null));
