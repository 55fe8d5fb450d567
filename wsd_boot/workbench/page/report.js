// The senses, the seeds and the rules; and the choice of a word, which the address remembers.
const link = (text, onclick) => (word.source === "none" ? text : html("button", { class: "link", onclick }, text));

function senseCard(sense, number) {
  const typical = word.items.filter((item) => item.typical && item.line && item.sense === number);
  const about = [sense.definition, sense.words.length && `Typical words: ${sense.words.join(", ")}.`];
  const answered = word.items.filter((item) => item.sense === number).length;
  if (sense.isOther) {
    about.unshift("Uses that fit no listed sense.",
      answered && `The model says so of ${count(answered)} here, and a sense to add may be among them.`);
  }
  return html("div", { style: `--c:${sense.colour}` },
    html("strong", {}, isolated(sense.name), ` ${Math.round(100 * sense.labelled / (word.occurrences || 1))}%`),
    html("div", {}, link(`${count(sense.labelled)} labelled`, () => showLines(number, "")), `, from ${count(sense.seeded)} seeded`),
    html("p", { class: "quiet" }, about.filter(Boolean).join(" ")),
    typical.map((item, place) => lineButton(item, place, false)));
}

function drawSenses() {
  const unlabelled = word.senses.reduce((left, sense) => left - sense.labelled, word.occurrences);
  $("#count").textContent = `${count(word.occurrences)} occurrences${unlabelled ? `, ${count(unlabelled)} left unlabelled` : ""}`;
  $("#shares").replaceChildren(...[...word.senses, { colour: "var(--line)", labelled: unlabelled }]
    .filter((sense) => sense.labelled).map((sense) => html("span", { style: `--c:${sense.colour}; flex:${sense.labelled}` })));
  $("#senses").replaceChildren(...word.senses.map(senseCard));
  $("#seeds tbody").replaceChildren(...word.seeds.map((seed, number) => html("tr", {},
    html("td", {}, isolated(seed.text)), html("td", {}, chip(seed.sense)),
    numberCell(seed.hits ? link(count(seed.hits), () => showLines("", number)) : "0"),
    numberCell(seed.disputes ? link(count(seed.disputes), () => showLines("", `${number} disputed`)) : "0"))));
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
