// The senses, the seeds and the rules; and the choice of a word, which the address remembers.
const SOURCES = {
  "named corpus": "in the corpus that you named",
  "training corpus": "in the training corpus",
  model: "that the model keeps; to see every line, give report the corpus",
};

// How many lines have a sense or a seed, as a link to them. A page with no lines has training's count.
function linkedCount(sense, seed, inTraining, noun = "") {
  const number = hasText() ? linesWith(sense, seed).length : inTraining;
  const text = number === null ? "unknown" : count(number) + (noun && ` ${noun}${number === 1 ? "" : "s"}`);
  return hasText() && number ? html("button", { class: "link", onclick: () => showLines(sense, seed) }, text) : text;
}

const sizeOf = (number) => (hasText() ? linesWith(number, "").length : word.senses[number].labelled);
const totalSize = () => (hasText() ? word.items.length : word.occurrences);

function senseCard(sense, number) {
  const typical = linesWith(number, "").filter((item) => item.typical);
  const seeded = hasText() ? word.items.filter((item) => item.seededAs === number).length : sense.seeded;
  const about = [
    sense.isOther && "Uses that fit no listed sense. A sense to add may be among them.",
    sense.definition,
    sense.words.length && `Typical words: ${sense.words.join(", ")}.`,
    sense.wordnet.length && "Linked to these senses of WordNet:",
  ];
  return html("div", { style: `--c:${sense.colour}` },
    html("strong", {}, isolated(sense.name), ` ${Math.round(100 * sizeOf(number) / (totalSize() || 1))}%`),
    html("div", {}, linkedCount(number, "", sense.labelled, hasText() ? "line" : "occurrence"), `; ${count(seeded)} seeded`),
    html("p", { class: "quiet" }, about.filter(Boolean).join(" ")),
    html("ul", { class: "quiet" }, sense.wordnet.map((synset) => html("li", {}, synset))),
    typical.map((item, place) => lineButton(item, place, false)));
}

function whatIsCounted() {
  if (!hasText()) return `${count(word.occurrences)} occurrences in training`;
  const sample = word.linesLeftOut ? `A sample of ${count(word.items.length)} of the ` : "";
  return `${sample}${count(word.items.length + word.linesLeftOut)} different lines ${SOURCES[word.source]}`;
}

function drawSenses() {
  const sizes = word.senses.map((_, number) => sizeOf(number));
  const unlabelled = sizes.reduce((left, size) => left - size, totalSize());
  $("#count").textContent = whatIsCounted() + (unlabelled ? `, ${count(unlabelled)} left unlabelled` : "");
  const share = (colour, size) => size && html("span", { style: `--c:${colour}; flex:${size}` });
  $("#shares").replaceChildren(...[
    ...word.senses.map((sense, number) => share(sense.colour, sizes[number])), share("var(--line)", unlabelled),
  ].filter(Boolean));
  $("#senses").replaceChildren(...word.senses.map(senseCard));
  $("#seeds tbody").replaceChildren(...word.seeds.map((seed, number) => html("tr", {},
    html("td", {}, isolated(seed.text)), html("td", {}, chip(seed.sense)),
    numberCell(linkedCount("", number, seed.hits)), numberCell(linkedCount("", `${number} disputed`, seed.disputes)))));
}

const ruleRow = ([rule, kind, sense, weight, seen]) => html("tr", { tabindex: -1 },
  html("td", {}, rule, " ", html("small", { class: "quiet" }, kind)), html("td", {}, chip(sense)),
  numberCell(weight.toFixed(2)), numberCell(count(seen)));

function drawRules() {
  const things = word.rules.filter(([rule, , sense]) => matches(`${rule} ${word.senses[sense].name}`, "#rule-search"));
  const sorted = $("#rules th[aria-sort]");
  if (sorted) {
    const [column, sign] = [sorted.cellIndex, sorted.getAttribute("aria-sort") === "ascending" ? 1 : -1];
    things.sort((a, b) => sign * (column ? a[column + 1] - b[column + 1] : a[0].localeCompare(b[0])));
  }
  drawPaged({
    list: $("#rules tbody"), more: $("#more-rules"), status: $("#rule-count"), things, draw: ruleRow,
    total: word.rules.length, leftOut: word.ruleCount - word.rules.length, noun: "rules",
  });
}

const addressOf = ({ name }) => `#${encodeURIComponent(name)}`;
const wordInAddress = () => words.find((one) => addressOf(one) === location.hash) ?? words[0];

function drawWord(chosen) {
  word = chosen;
  [...$("#words").children].forEach((button, number) => button.setAttribute("aria-current", words[number] === word));
  $("#word").textContent = word.name;
  $("#rule-search").value = $("#line-search").value = "";
  $("#line-confidence").selectedIndex = 0;
  for (const box of document.querySelectorAll(".scroll")) box.scrollTop = 0;
  pin(null);
  for (const draw of [drawSenses, drawMap, drawRules, drawConcordance, drawRounds]) draw();
}

$("#words").hidden = words.length < 2;
$("#words").append(...words.map((one) => html("button", {
  onclick() {
    drawWord(one);
    // A page that is shown inside a notebook has no address of its own.
    if (location.protocol !== "about:") history.replaceState(null, "", addressOf(one));
  },
}, one.name)));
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
addEventListener("hashchange", () => drawWord(wordInAddress()));
drawWord(wordInAddress());
new ResizeObserver(() => [drawMap, drawRounds].forEach((draw) => draw())).observe($("#map"));
