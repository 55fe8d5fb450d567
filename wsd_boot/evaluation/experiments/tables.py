"""An experiment's results as Markdown and as LaTeX."""

import re
from typing import Any

LABELS = {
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
}
NOT_SHARES = ("per_second", "senses", "words_below")
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def system_names(result: dict[str, Any]) -> list[str]:
    return [
        name
        for name in result["systems"]
        if any(name in e["systems"] for e in result["data"].values())
    ]


def _shown(value: float | None, metric: str) -> str:
    if value is None:
        return "-"
    if metric == "words_below":
        return str(value)
    return f"{value if metric in NOT_SHARES else 100 * value:.1f}"


def _tables(result: dict[str, Any]) -> list[list[list[str]]]:
    """Return the rows of one table, or of one for each data set if the experiment asks for that."""
    if not result.get("separate_tables"):
        return [_rows(result)]
    tables = []
    for name, entry in result["data"].items():
        _, *body = _rows(result | {"data": {name: entry}})
        tables.append([[name, *(LABELS.get(metric, metric) for metric in entry["metrics"])], *body])
    return tables


def _rows(result: dict[str, Any]) -> list[list[str]]:
    columns = [
        (name, entry, metric)
        for name, entry in result["data"].items()
        for metric in entry["metrics"]
    ]
    rows = [["System", *(f"{name}: {LABELS.get(metric, metric)}" for name, _, metric in columns)]]
    for system in system_names(result):
        values = (
            (entry["systems"].get(system, {}).get(metric), metric) for _, entry, metric in columns
        )
        rows.append([system, *(_shown(*value) for value in values)])
    return rows


def _markdown_table(rows: list[list[str]]) -> str:
    rows = [[re.sub(r"[|<*]", r"\\\g<0>", cell) for cell in row] for row in rows]
    rows.insert(1, ["---", *["---:"] * (len(rows[0]) - 1)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def markdown(result: dict[str, Any]) -> str:
    table = "\n\n".join(map(_markdown_table, _tables(result)))
    signatures = "".join(
        f"- {name}, {entry['instances']:,} instances: `{entry['signature']}`\n"
        for name, entry in result["data"].items()
    )
    return "\n\n".join(filter(None, [f"# {result['title']}", result["about"], table, signatures]))


def latex(result: dict[str, Any]) -> str:
    """It needs the booktabs package."""
    return "\n".join(map(_latex_table, _tables(result)))


def _latex_table(rows: list[list[str]]) -> str:
    def escape(cell: str) -> str:
        return re.sub(r"[\\~^&%$#_{}]", lambda match: LATEX.get(match[0], "\\" + match[0]), cell)

    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join(
        [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    )
