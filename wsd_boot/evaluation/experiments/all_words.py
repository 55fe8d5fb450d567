"""The WordNet tagger as a system of an experiment."""

from wsd_boot.evaluation.predicting import wordnet_answers
from wsd_boot.evaluation.trials import Outcome, Trial
from wsd_boot.tagging.tagger import Tagger


def given_targets(trial: Trial) -> Outcome:
    """With the gold spans, lemmas and parts of speech, as the literature does."""
    answers = wordnet_answers(trial.test.instances)
    return Outcome(
        [a.sense if a else None for a in answers], [a.confidence if a else 0 for a in answers]
    )


def raw_text(trial: Trial) -> Outcome:
    """From the text alone. A target whose exact span is not found counts as a wrong answer."""
    texts = list(dict.fromkeys(instance.text for instance in trial.test))
    found = {
        text: {(record.start, record.end): record.sense for record in records}
        for text, records in zip(texts, Tagger()(texts), strict=True)
    }
    return Outcome([found[i.text].get((i.start, i.end), "(missed)") for i in trial.test])
