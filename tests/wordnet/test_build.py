"""The script that rebuilds the shipped WordNet data works, on a small part of WordNet and SemCor."""

from pathlib import Path

WORDS = (
    "bank state school house court plan vote bill call take make give work run "
    "go_to set_up take_place call_for go_on work_out high_school"
)
"""The small bundle has these words' synsets. The phrases give the phrase network its examples."""


def test_a_small_bundle_is_built_and_tells_senses_apart(
    nltk_data, torch_extra, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "evaluation/wordnet_bundle")
    from build_bundle import build
    from nltk.corpus import wordnet

    from wsd_boot.wordnet.analysis import Analysis, EncodedSegments
    from wsd_boot.wordnet.bundle import Bundle
    from wsd_boot.wordnet.segments import segments

    synsets = sorted({synset for word in WORDS.split() for synset in wordnet.synsets(word)})
    build(tmp_path, synsets, documents=4)
    bundle = Bundle(tmp_path)
    slope, _ = bundle.calibration.fit
    assert slope > 0, "A closer gloss should make it likelier that the sense fits."
    candidates = bundle.inventory.candidates("bank", "n")
    for text, expected in [
        ("They fished from the muddy bank of the river.", "bank.n.01"),
        ("He cashed a check at the bank.", "depository_financial_institution.n.01"),
    ]:
        (segment,) = segments(text)
        encoded = EncodedSegments([segment], bundle)
        word = text.rstrip(".").split().index("bank")
        (analysis,) = encoded.weigh([Analysis(0, word, word, candidates)])
        best = encoded.choices(analysis, "fine")[0]
        assert bundle.inventory.synset(best.sense.synset).name == expected


def test_a_student_learns_from_its_teacher_and_is_saved(torch_extra, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "evaluation/wordnet_bundle")
    import random

    import student
    from multilingual import train_multilingual
    from small_encoder import write_student
    from teacher import teach
    from training_data import AnnotatedSegment

    from wsd_boot.encoding.checkpoints import Checkpoint, base_of
    from wsd_boot.encoding.encoder import get_encoder
    from wsd_boot.encoding.vectors import MINILM
    from wsd_boot.wordnet.bundle import get_bundle
    from wsd_boot.wordnet.segments import segments

    text = "The plane took off from the river bank.\n\nInterest rates rose, and the bank failed."
    items = [AnnotatedSegment(segment, [], 0) for segment in segments(text)]
    taught, base = list(teach(get_bundle(), items)), get_encoder(MINILM)
    batches = list(student.epoch(student.tokenised(taught, base), random.Random(0)))
    learner = student.Student(base, get_bundle())
    # Muon works in bfloat16, which many CPUs are slow at, so only one of its matrices is trained.
    learner.transformer.requires_grad_(False)
    matrix = learner.transformer.encoder.layer[-1].attention.self.value.weight.requires_grad_()
    pretrained = matrix.clone()

    def loss():
        return sum(learner.loss(learner.word_vectors(b), b.taught).item() for b in batches)

    before = loss()
    monkeypatch.setattr(student, "BATCHES_PER_STEP", len(batches))
    assert list(student.train(learner, batches * 8))[-1] == 1
    assert loss() < 0.8 * before and not matrix.equal(pretrained)

    write_student(learner, base, tmp_path)
    assert base_of(tmp_path / "small.safetensors") == (MINILM, base.revision)
    saved = Checkpoint(tmp_path, changes=tmp_path / "small.safetensors").changed_tensors()
    for name, values in learner.transformer.encoder.state_dict(prefix="encoder.").items():
        assert abs(saved[name] - values.numpy()).max() <= values.abs().max() / 250
    assert train_multilingual(taught, get_bundle()).spread.min() > 0
