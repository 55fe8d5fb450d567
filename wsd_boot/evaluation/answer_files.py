"""Read another system's answer file, and line its answers up with the instances of gold data."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wsd_boot.evaluation.key_scorer import WeightedTags, check_shares_ids, read_answers
from wsd_boot.gold.instances import Instance
from wsd_boot.gold.keys import has_lexelts, read_lines


def answers_for(instances: Sequence[Instance], path: Path) -> list[WeightedTags]:
    """Return each instance's weighted tags in an answer file. An unanswered instance has none.

    Answers are matched by their ids, and by their lexelts too where the data repeats an id.

    Raises:
        InputError: The file is malformed, or shares no id with the instances.
    """
    ids = [_as_in_key(instance.id) for instance in instances]
    id_counts = Counter(ids)
    # Some systems list the instances that they leave unanswered, which hides the file's format.
    answered = [line for line in read_lines(path) if line.fields[-1] not in id_counts]
    given = read_answers(path, has_lexelts(answered, id_counts), encoding=None)
    by_id = {id_: tags for (_, id_), tags in given.items()}
    check_shares_ids(by_id, id_counts, path)
    gold_spelling = {_as_in_key(sense): sense for each in instances for sense in each.senses}
    answers = []
    for instance, id_ in zip(instances, ids, strict=True):
        tags = by_id.get(id_, []) if id_counts[id_] == 1 else given.get((instance.lexelt, id_), [])
        answers.append([(gold_spelling.get(tag, tag), weight) for tag, weight in tags])
    return answers


def _as_in_key(name: str) -> str:
    """Spell an id or a sense as an answer file does, with "_" for white space.

    Example:
        >>> _as_in_key("river bank")
        'river_bank'
    """
    return "_".join(name.split())
