"""Present an experiment's results as Markdown tables, LaTeX tables and plots.

Throughout, `result` is the dictionary that `reproduce` returns. One score in it is
`result["data"][data set]["systems"][system][metric]`.
"""

import re
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from wsd_boot.evaluation.significance import LEVEL
from wsd_boot.files.figures import write_figure
from wsd_boot.files.outputs import OutputFile


class Cell(NamedTuple):
    """A score in a table."""

    score: str
    interval: str = ""
    is_significant: bool = False
    """Whether it differs significantly from the baseline's."""


Table = list[list[Any]]
"""Rows of text and of `Cell`s, with the headings in the first row."""

METRIC_HEADINGS = {
    "mean_accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "f1": "F1",
    "coarse_f1": "coarse F1",
    "f1_noun": "nouns",
    "f1_verb": "verbs",
    "f1_adjective": "adjectives",
    "f1_adverb": "adverbs",
    "f1_not_first": "not the first sense",
    "with_wrong_seed": "with a wrong seed",
    "right_at_0.9": "right at 0.9 or more",
    "share_at_0.9": "% at 0.9 or more",
    "confidence_gap": "confidence off by",
    "words_below": "words 5 below the commonest sense",
    "per_second": "a second",
    "senses": "senses a target",
    "encoded": "% encoded",
    "mentions_right": "later mentions right",
    "share_error": "error",
    "interval_width": "width",
    "v_measure": "V-measure",
    "paired_f": "paired F",
    "b_cubed": "B-cubed",
    "adjusted_rand": "adjusted Rand",
}
"""The heading of each metric in tables and plots. Any other metric is shown by its own name."""
NOT_SHARES = ("per_second", "senses", "words_below")
"""The metrics that are not shown as percentages."""
LATEX_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
"""LaTeX for the special characters that cannot be escaped by putting a backslash before them."""
CURVE_TITLES = {
    "H": "H, nats an example",
    "K": "K, nats a feature (no line where infinite)",
    "coverage": "share labelled",
    "accuracy": "accuracy of those labels",
}
"""The title of each learning curve's panel. H and K are the objectives of Abney (2004)."""
FEWEST_IN_BIN = 20
"""The reliability plot leaves out a bin with fewer answers than this, as too noisy."""


def results_markdown(result: dict[str, Any]) -> str:
    """Return the results as a Markdown page: title, description, tables and signatures."""
    tables = "\n\n".join(map(_markdown_table, _tables(result)))
    signatures = "".join(
        f"- {name}, {data_result['instances']:,} instances: `{data_result['signature']}`\n"
        for name, data_result in result["data"].items()
    )
    sections = [
        f"# {result['title']}",
        result["about"],
        tables,
        _escape_markdown(_legend(result)),
        signatures,
    ]
    return "\n\n".join(section for section in sections if section)


def results_latex(result: dict[str, Any]) -> str:
    """Return the results' tables as LaTeX, for a document that uses the booktabs package."""
    legend = " ".join(_legend(result).split())
    comment = f"% {legend}\n" if legend else ""
    return comment + "\n".join(map(_latex_table, _tables(result)))


def _legend(result: dict[str, Any]) -> str:
    """Return the sentences that explain the tables' intervals and marks, if they have any."""
    scores = [each for data in result["data"].values() for each in data["systems"].values()]
    sentences = []
    if any(each.get("intervals") for each in scores):
        sentences.append(
            "Brackets have 95% intervals: over words for a mean, and otherwise over instances."
        )
    if any(each.get("p_values") for each in scores):
        sentences.append(
            f'* marks a difference from "{result["baseline"]}" at p < {LEVEL}, by a paired test with '
            "Holm's correction in each column."
        )
    return " ".join(sentences)


def _tables(result: dict[str, Any]) -> list[Table]:
    """Return one table of all the scores, or one for each data set if the experiment asks for that."""
    if not result.get("separate_tables"):
        return [_joint_table(result)]
    tables = []
    for name, data_result in result["data"].items():
        _, *body = _joint_table(result | {"data": {name: data_result}})
        tables.append([[name, *map(_heading, data_result["metrics"])], *body])
    return tables


def _joint_table(result: dict[str, Any]) -> Table:
    """Return a table with a row for each system, and a column for each metric of each data set."""
    data = result["data"]
    columns = [(name, metric) for name in data for metric in data[name]["metrics"]]
    table: Table = [["System", *(f"{name}: {_heading(metric)}" for name, metric in columns)]]
    for system in _systems_that_ran(result):
        cells = (_cell(data[name]["systems"].get(system, {}), metric) for name, metric in columns)
        table.append([system, *cells])
    return table


def _cell(scores: dict[str, Any], metric: str) -> Cell:
    """Return the cell for one of a system's scores on one data set."""
    ends = [_format_score(end, metric) for end in scores.get("intervals", {}).get(metric, ())]
    return Cell(
        _format_score(scores.get(metric), metric),
        f"[{', '.join(ends)}]" if ends else "",
        scores.get("p_values", {}).get(metric, 1) < LEVEL,
    )


def _systems_that_ran(result: dict[str, Any]) -> list[str]:
    """Return the names of the systems that have scores on any data set, in their declared order."""
    return [
        name
        for name in result["systems"]
        if any(name in data_result["systems"] for data_result in result["data"].values())
    ]


def _heading(metric: str) -> str:
    """Return the words that name a metric in a table or on a plot's axis."""
    return METRIC_HEADINGS.get(metric, metric)


def _format_score(value: float | None, metric: str) -> str:
    """Format a score for a table's cell. A share becomes a percentage.

    Example:
        >>> _format_score(0.875, "f1"), _format_score(3, "words_below"), _format_score(None, "f1")
        ('87.5', '3', '-')
    """
    if value is None:
        return "-"
    if metric == "words_below":
        return str(value)
    return f"{value if metric in NOT_SHARES else 100 * value:.1f}"


def _markdown_table(table: Table) -> str:
    """Format a table as Markdown, with every column but the first aligned to the right."""
    rows = [list(map(_markdown_cell, row)) for row in table]
    rows.insert(1, ["---"] + ["---:"] * (len(rows[0]) - 1))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _markdown_cell(cell: str | Cell) -> str:
    """Format a heading or a score as Markdown."""
    if isinstance(cell, Cell):
        cell = f"{cell.score}{'*' * cell.is_significant} {cell.interval}".strip()
    return _escape_markdown(cell)


def _escape_markdown(text: str) -> str:
    """Put a backslash before each character that would end a cell, or start HTML or emphasis."""
    return re.sub(r"[|<*]", r"\\\g<0>", text)


def _latex_cell(cell: str | Cell) -> str:
    """Format a heading or a score as LaTeX."""
    if not isinstance(cell, Cell):
        return _escape_latex(cell)
    mark = "$^{*}$" if cell.is_significant else ""
    return cell.score + mark + (rf" {{\scriptsize {cell.interval}}}" if cell.interval else "")


def _latex_table(table: Table) -> str:
    """Format a table as a LaTeX `tabular`, with every column but the first aligned to the right."""
    head, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in table)
    alignments = "l" + "r" * (len(table[0]) - 1)
    begin = r"\begin{tabular}{" + alignments + "}"
    return "\n".join(
        [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    )


def _escape_latex(text: str) -> str:
    r"""Escape the characters that have a special meaning in LaTeX.

    Example:
        >>> print(_escape_latex("c_1 at ~5%"))
        c\_1 at \textasciitilde{}5\%
    """
    return re.sub(
        r"[\\~^&%$#_{}]", lambda match: LATEX_ESCAPES.get(match[0], "\\" + match[0]), text
    )


def draw_plot(name: str, result: dict[str, Any], output: OutputFile) -> None:
    """Draw the plot that has this name in `PLOTS`, and write it as a PNG file."""
    write_figure(lambda: PLOTS[name](result), output, dpi=90, style={"axes.titlesize": 10})


def _scores_plot(result: dict[str, Any]) -> Figure:
    """Draw a bar chart for each data set, of every system's score on the set's first metric."""
    systems = _systems_that_ran(result)
    data = result["data"]
    width, height = 3.5 + 2.6 * len(data), 1 + 0.3 * len(systems)
    figure, (panels,) = _panel_grid(1, len(data), width, height, sharey=True)
    for panel, (title, data_result) in zip(panels, data.items(), strict=True):
        metric = data_result["metrics"][0]
        values = [100 * (data_result["systems"].get(name, {}).get(metric) or 0) for name in systems]
        bars = panel.barh(range(len(systems)), values, color="#3b7dd8")
        panel.bar_label(
            bars, [f"{value:.1f}" if value else "" for value in values], padding=2, fontsize=8
        )
        panel.set(
            title=title,
            xlabel=_heading(metric),
            xlim=(0, 112),  # This leaves room for the label of a full bar.
            yticks=range(len(systems)),
            yticklabels=systems,
        )
    panels[0].invert_yaxis()
    return figure


def _rounds_plot(result: dict[str, Any]) -> Figure:
    """Draw the systems' learning curves: a row of panels for each data set, one for each curve."""
    systems = _systems_that_ran(result)
    data = result["data"]
    figure, grid = _panel_grid(len(data), len(CURVE_TITLES), 15, 1 + 3.2 * len(data), sharex=True)
    legend_lines = {}
    for panels, (title, data_result) in zip(grid, data.items(), strict=True):
        curves_by_system = {
            name: scores["rounds"]
            for name, scores in data_result["systems"].items()
            if "H" in scores.get("rounds", ())
        }
        plotted = [name for name in systems if name in curves_by_system]
        panels[0].set_ylabel(title)
        for panel, (quantity, panel_title) in zip(panels, CURVE_TITLES.items(), strict=True):
            panel.set(title=panel_title, xscale="log", xlabel="round (for YS, features taken)")
            panel.xaxis.set_major_formatter("{x:,.0f}")
            panel.xaxis.set_minor_formatter("")
            for name, curves in curves_by_system.items():
                number = plotted.index(name)
                # There are ten colours, so each further ten systems get another line style.
                (legend_lines[name],) = panel.plot(
                    curves["round"],
                    curves[quantity],
                    marker="o",
                    markevery=[-1],
                    markersize=4,
                    color=f"C{number % 10}",
                    linestyle=["-", "--", ":"][number // 10 % 3],
                )
    figure.legend(
        legend_lines.values(), legend_lines, loc="outside lower center", ncols=7, frameon=False
    )
    return figure


def _reliability_plot(result: dict[str, Any]) -> Figure:
    """Draw each system's accuracy against its confidence, in a panel for each data set.

    A system whose confidence can be taken at its word lies on the diagonal.
    """
    data = result["data"]
    figure, (panels,) = _panel_grid(1, len(data), 4.6 * len(data), 4.2, sharey=True)
    for panel, (title, data_result) in zip(panels, data.items(), strict=True):
        panel.axline((1, 1), slope=1, color="0.7", linestyle="--", label="as claimed")
        for name, scores in data_result["systems"].items():
            points = [
                point
                for point in scores.get("reliability", ())
                if point["answers"] >= FEWEST_IN_BIN
            ]
            if points:
                panel.plot(
                    [point["confidence"] for point in points],
                    [point["right"] for point in points],
                    marker="o",
                    label=name,
                )
        panel.set(title=title, xlabel="confidence", ylabel="share that is right")
    panels[0].legend(frameon=False, fontsize=8)
    return figure


def _panel_grid(
    rows: int, columns: int, width: float, height: float, **options: Any
) -> tuple[Figure, Any]:
    """Return a new figure of this size in inches, and its panels as a (rows, columns) array.

    The `options` go to matplotlib's `Figure.subplots`.
    """
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


PLOTS = {"scores": _scores_plot, "rounds": _rounds_plot, "reliability": _reliability_plot}
"""The function that draws each plot, by the name that an experiment's `plots` uses."""
