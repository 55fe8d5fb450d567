"""An experiment's results as pictures."""

from typing import Any

import matplotlib
from matplotlib.figure import Figure

from wsd_boot.evaluation.experiments.tables import LABELS, system_names
from wsd_boot.files.outputs import Output

CURVES = {
    "H": "H, nats an example",
    "K": "K, nats a feature (no line where infinite)",
    "coverage": "share labelled",
    "accuracy": "accuracy of those labels",
}


def _grid(
    rows: int, columns: int, width: float, height: float, **options: Any
) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def _scores(result: dict[str, Any]) -> Figure:
    names, data = system_names(result), result["data"]
    figure, (axes,) = _grid(1, len(data), 3.5 + 2.6 * len(data), 1 + 0.3 * len(names), sharey=True)
    for axis, (title, entry) in zip(axes, data.items(), strict=True):
        metric = entry["metrics"][0]
        values = [100 * (entry["systems"].get(name, {}).get(metric) or 0) for name in names]
        bars = axis.barh(range(len(names)), values, color="#3b7dd8")
        axis.bar_label(
            bars, [f"{value:.1f}" if value else "" for value in values], padding=2, fontsize=8
        )
        axis.set(
            title=title,
            xlabel=LABELS.get(metric, metric),
            xlim=(0, 112),
            yticks=range(len(names)),
            yticklabels=names,
        )
    axes[0].invert_yaxis()
    return figure


def _rounds(result: dict[str, Any]) -> Figure:
    names, data = system_names(result), result["data"]
    figure, grid = _grid(len(data), len(CURVES), 15, 1 + 3.2 * len(data), sharex=True)
    lines = {}
    for axes, (title, entry) in zip(grid, data.items(), strict=True):
        curves = {
            name: s["rounds"] for name, s in entry["systems"].items() if "H" in s.get("rounds", ())
        }
        axes[0].set_ylabel(title)
        for axis, (key, label) in zip(axes, CURVES.items(), strict=True):
            axis.set(title=label, xscale="log", xlabel="round (for YS, features taken)")
            axis.xaxis.set_major_formatter("{x:,.0f}")
            axis.xaxis.set_minor_formatter("")
            for name, curve in curves.items():
                number = [n for n in names if n in curves].index(name)
                style = {
                    "color": f"C{number % 10}",
                    "linestyle": ["-", "--", ":"][number // 10 % 3],
                }
                (lines[name],) = axis.plot(
                    curve["round"], curve[key], marker="o", markevery=[-1], markersize=4, **style
                )
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=7, frameon=False)
    return figure


def _reliability(result: dict[str, Any]) -> Figure:
    data = result["data"]
    figure, (axes,) = _grid(1, len(data), 4.6 * len(data), 4.2, sharey=True)
    for axis, (title, entry) in zip(axes, data.items(), strict=True):
        axis.axline((1, 1), slope=1, color="0.7", linestyle="--", label="as claimed")
        for name, scores in entry["systems"].items():
            if bins := [b for b in scores.get("reliability", ()) if b["answers"] >= 20]:
                axis.plot(
                    [b["confidence"] for b in bins],
                    [b["right"] for b in bins],
                    marker="o",
                    label=name,
                )
        axis.set(title=title, xlabel="confidence", ylabel="share that is right")
    axes[0].legend(frameon=False, fontsize=8)
    return figure


PLOTS = {"scores": _scores, "rounds": _rounds, "reliability": _reliability}


def draw(name: str, result: dict[str, Any], output: Output) -> None:
    style = {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
    }
    with matplotlib.rc_context(style), output.writing() as stream:
        PLOTS[name](result).savefig(stream, format="png", dpi=90)
