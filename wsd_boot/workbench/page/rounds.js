// Curves of the bootstrap. A row of the history is its round, H, K, labelled and changed.
const STOPPED = {
  no_change: "when no label changed",
  cycle: "when the labels began to repeat",
  no_gain: "when no feature gained",
  max_rounds: "at the round limit",
};
const CURVE_COLOURS = ["#3b7dd8", "#e8833a"];
const PLOT = { left: 78, right: 16, top: 10, bottom: 38 };
const MOST_DOTS = 40;

// About five round numbers that span `low` to `high`, at least `leastStep` apart.
function ticks(low, high, leastStep) {
  const unit = Math.max(10 ** Math.floor(Math.log10((high - low) / 5)), leastStep);
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => 5 * size >= high - low);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, number) => (first + number) * step);
}

// A count's axis starts at 0. An objective's spans only its values, since it changes by a small share.
function levelsOf(values, isCount) {
  if (!values.length) return [0, 1];
  return isCount ? ticks(0, Math.max(...values), 1) : ticks(Math.min(...values), Math.max(...values), 0.01);
}

function drawChart(chart, unit, columns, isCount = false) {
  const [right, bottom] = [chart.clientWidth - PLOT.right, chart.clientHeight - PLOT.bottom];
  const curves = Object.values(columns).map((column) =>
    word.history.filter((row) => row[column] !== null).map((row) => [row[0], row[column]]));
  const [first, last] = [1, word.history.at(-1)?.[0] ?? 1];
  const levels = levelsOf(curves.flat().map(([, value]) => value), isCount);
  const x = (round) => PLOT.left + (right - PLOT.left) * (last > first ? (round - first) / (last - first) : 0.5);
  const y = (value) => bottom - (bottom - PLOT.top) * (value - levels[0]) / (levels.at(-1) - levels[0]);
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const between = ticks(0, last, 1).filter((round) => x(round) > x(first) + 20 && x(round) < x(last) - 28);
  chart.replaceChildren(
    ...levels.flatMap((level) => [
      svg("line", { x1: PLOT.left, x2: right, y1: y(level), y2: y(level) }),
      label(count(level), { x: PLOT.left - 8, y: y(level) + 4, "text-anchor": "end" }),
    ]),
    ...[...new Set([first, ...between, last])].map((round) => label(count(round), { x: x(round), y: bottom + 17 })),
    label("round", { x: (PLOT.left + right) / 2, y: bottom + 34 }),
    label(unit, { transform: `translate(12 ${bottom / 2}) rotate(-90)` }),
    ...curves.flatMap((curve, number) => [
      svg("polyline", {
        points: curve.map(([round, value]) => `${x(round)},${y(value)}`).join(" "),
        fill: "none", stroke: CURVE_COLOURS[number], "stroke-width": 2,
      }),
      ...(curve.length > MOST_DOTS ? [] : curve).map(([round, value]) =>
        svg("circle", { cx: x(round), cy: y(value), r: 3, fill: CURVE_COLOURS[number] })),
    ]));
  chart.nextElementSibling.replaceChildren(...Object.keys(columns).map((name, number) =>
    swatch(CURVE_COLOURS[number], name + (curves[number].length < word.history.length ? " (left out where infinite)" : ""))));
}

function drawRounds() {
  const rounds = word.history.at(-1)?.[0] ?? 0;
  const decimals = (value) => value?.toLocaleString("en", { minimumFractionDigits: 2 }) ?? "∞";
  $("#stopped").textContent = `It stopped after ${count(rounds)} round${rounds === 1 ? "" : "s"}, ${STOPPED[word.stopped]}. `
    + (word.history.length < rounds ? `The model keeps ${word.history.length} of them. ` : "")
    + "H and K are the cross-entropies that the bootstrap should lower, summed over the examples. Their axes do not start at 0.";
  drawChart($("#growth"), "training examples", { labelled: 3, changed: 4 }, true);
  drawChart($("#H"), "H, in nats", { H: 1 });
  drawChart($("#K"), "K, in nats", { K: 2 });
  $("#history tbody").replaceChildren(...word.history.map(([round, H, K, labelled, changed]) =>
    html("tr", {}, [count(round), decimals(H), decimals(K), count(labelled), count(changed)].map(numberCell))));
}
