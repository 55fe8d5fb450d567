// The panel that says why a line got its sense, and writes the seed file's entry that would mend it.
let pinned;

function whichSeeds(item) {
  if (!item.seeds) return isSeeded(item) && "A seed or an example labelled it. ";
  if (!item.seeds.length) return "No seed fires. ";
  const named = item.seeds.map((number) => word.seeds[number])
    .flatMap((seed) => [" ", isolated(`'${seed.text}'`), " for ", chip(seed.sense)]);
  const outcome = isSeeded(item) ? [". So the seeds label it ", chip(item.seededAs), ". "] : [". They disagree, so they give no label. "];
  return ["Seeds that fire:", ...named, ...outcome];
}

function inTraining(item) {
  if (item.round === undefined) return null;
  if (isUnlabelled(item)) return "Training left it unlabelled.";
  if (item.round === 0) return ["Training ended with ", chip(item.trained), "."];
  const when = item.round > (word.history.at(-1)?.[0] ?? 0) ? "after the last round" : `in round ${item.round}`;
  return ["Training labelled it ", chip(item.trained), ` ${when}.`];
}

function why(item) {
  return [
    html("p", {}, item.line ? sentence(item, item.context) : "The model does not keep this line."),
    html("p", {}, isUnlabelled(item) && [unlabelledChip(), " The model's guess is "], chip(item.sense),
      ` with confidence ${item.confidence.toFixed(2)}`, item.engine && `, by the ${item.engine}:`),
    html("ul", {}, item.evidence?.map((reason) => html("li", {}, reason))),
    html("p", { class: "quiet" }, whichSeeds(item), inTraining(item)),
  ];
}

// A seed file's example has the target between asterisks. A string of JSON is also one of TOML.
const asExample = (item) =>
  JSON.stringify((item.context ?? item.line).map((part) => part.replace(/[*\\]/g, "\\$&")).join("*"))
    .replaceAll("\x7f", "\\u007f");

function drawCorrection() {
  const sense = $("#right-sense").value;
  pinned.rightSense = sense;
  $("#correction").hidden = !sense;
  $("#copy").textContent = "Copy";
  if (!sense) return;
  const examples = word.items.filter((item) => item.rightSense === sense).map(asExample);
  $("#entry").value = word.senses[sense].entry.join(examples.join(", "));
}

function pin(item) {
  pinned = item;
  $("#pinned").hidden = !item;
  $("#why").replaceChildren(...(item ? why(item) : []));
  $("#mend").hidden = !item?.line;
  if (item?.line) {
    $("#right-sense").replaceChildren(option("", "Choose the right sense"), ...word.senses.map(({ name }, n) => option(n, name)));
    $("#right-sense").value = item.rightSense ?? "";
    drawCorrection();
  }
  for (const button of document.querySelectorAll(".line")) button.setAttribute("aria-pressed", button.item === item);
  // The page's scroll padding keeps the chosen line clear of the panel.
  if (item && document.activeElement.item === item) document.activeElement.scrollIntoView({ block: "nearest" });
  markPinned();
}

$("#right-sense").oninput = () => {
  drawCorrection();
  $("#correction").scrollIntoView({ block: "nearest" });
};
$("#copy").onclick = () => {
  $("#entry").select();
  navigator.clipboard.writeText($("#entry").value).then(
    () => ($("#copy").textContent = "Copied"),
    () => ($("#copy").textContent = "Press Ctrl+C"));
};
$("#unpin").onclick = () => pin(null);
addEventListener("keydown", (event) => event.key === "Escape" && pin(null));
