// The map is drawn at the size that it has on the screen, so its points keep their size.
const MAP_MARGIN = 12;
const FINGER = 24;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const pinnedRing = svg("circle", { r: 9, fill: "none", stroke: "CanvasText", "stroke-width": 3 });
let places = new Map();

function markPinned() {
  pinnedRing.remove();
  if (!places.has(pinned)) return;
  const [cx, cy] = places.get(pinned);
  $("#map").append(fill(pinnedRing, { cx, cy }, []));
}

function point(item, [cx, cy]) {
  const shape = { cx, cy, r: places.size > 600 ? 3.2 : 5 };
  if (isUnlabelled(item) && !isSeeded(item)) return svg("circle", { ...shape, class: "unlabelled", fill: "none", stroke: "#888", "stroke-dasharray": 2 });
  const ring = isSeeded(item) ? { class: "seeded", stroke: "CanvasText", "stroke-width": 1.2 } : {};
  return svg("circle", { ...shape, ...ring, fill: word.senses[item.sense].colour, "fill-opacity": 0.2 + 0.6 * item.confidence ** 3 });
}

function drawMap() {
  const sizes = [$("#map").clientWidth, $("#map").clientHeight];
  // Seeded points come last, so that nothing covers their rings.
  const mapped = word.items.filter((item) => item.point).sort((a, b) => isSeeded(a) - isSeeded(b));
  places = new Map(mapped.map((item) =>
    [item, item.point.map((share, axis) => MAP_MARGIN + share * (sizes[axis] - 2 * MAP_MARGIN))]));
  $("#map").replaceChildren(svg("g", {}, [...places].map(([item, place]) => point(item, place))));
  const total = hasText() ? word.items.length + word.linesLeftOut : word.occurrences;
  $("#map-count").textContent = mapped.length < total ? `It shows a sample of ${count(mapped.length)}.` : "";
  $("#map-legend").replaceChildren(...word.senses.map((_, sense) => chip(sense)),
    ...(mapped.some(isUnlabelled) ? [unlabelledChip()] : []),
    html("span", { class: "quiet" }, `Ringed: the ${count(mapped.filter(isSeeded).length)} that seeds label. Pale: unsure.`));
  markPinned();
}

// The item with the lowest cost, which is a function of how far it lies from a place.
function cheapest([x, y], cost) {
  let [best, lowest] = [null, Infinity];
  for (const [item, place] of places) {
    const own = cost(place[0] - x, place[1] - y);
    if (own < lowest) [best, lowest] = [item, own];
  }
  return best;
}

function itemAt(event) {
  const { left, top } = $("#map").getBoundingClientRect();
  return cheapest([event.clientX - left, event.clientY - top],
    (x, y) => (Math.hypot(x, y) < FINGER ? Math.hypot(x, y) : Infinity));
}

function hideTip() {
  $("#tip").hidden = true;
}

$("#map").onpointermove = (event) => {
  const [tip, item] = [$("#tip"), event.pointerType === "mouse" && itemAt(event)];
  tip.hidden = !item;
  if (!item) return;
  tip.replaceChildren(...(item.line ? [sentence(item)] : []), answer(item));
  tip.style.left = "0";
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
};
$("#map").onpointerleave = hideTip;
addEventListener("scroll", hideTip, true);
$("#map").onclick = (event) => {
  hideTip();
  pin(itemAt(event));
};
$("#map").onkeydown = (event) => {
  const step = ARROWS[event.key];
  if (!step && event.key !== "Enter") return;
  event.preventDefault();
  if (!places.has(pinned)) {
    pin(cheapest([$("#map").clientWidth / 2, $("#map").clientHeight / 2], Math.hypot));
  } else if (step) {
    const ahead = (x, y) => x * step[0] + y * step[1];
    const aside = (x, y) => Math.abs(x * step[1] + y * step[0]);
    pin(cheapest(places.get(pinned), (x, y) => (ahead(x, y) > 0 ? ahead(x, y) + 2 * aside(x, y) : Infinity)) ?? pinned);
  }
};
