"""An encoder with missing, damaged or changed files is refused, or its download is finished."""

import json
import shutil
import socket

import pytest
from safetensors.numpy import load_file, save_file

import wsd_boot
from wsd_boot.encoding import encoder as encoders
from wsd_boot.encoding import loading
from wsd_boot.encoding import torch_extra as extra
from wsd_boot.encoding.checkpoints import TEXT_FILES, download
from wsd_boot.encoding.encoder import ENGLISH, MULTILINGUAL, Encoder, Passage, get_encoder
from wsd_boot.errors import EncoderError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BANK = [Passage("The river bank", [(10, 14)])]


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes))


def edit_weights(folder, change):
    """Replace a checkpoint's tensors with `change(tensors)`, where both are dicts by name."""
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")


def remove(folder, *patterns):
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        path.unlink()


def truncate(path):
    """Cut a file to half its length."""
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


# Ways to break a copy of an encoder, each a function of its folder.
DAMAGE = {
    "no tokenizer files": lambda f: remove(f, "tok*", "vocab*", "special*"),
    "a tokenizer's settings alone": lambda f: remove(f, "tokenizer.json", "vocab*"),
    "half a tokenizer": lambda f: truncate(f / "tokenizer.json"),
    "half a vocabulary": lambda f: (remove(f, "tokenizer.json"), truncate(f / "vocab.txt")),
    "another network's tokenizer": lambda f: edit_json(f / "config.json", vocab_size=100),
    "no configuration": lambda f: remove(f, "config.json"),
    "an unknown architecture": lambda f: edit_json(f / "config.json", model_type="nothing"),
    "no weights": lambda f: remove(f, "*.safetensors"),
    "half the weights": lambda f: truncate(f / "model.safetensors"),
    "other keys": lambda f: edit_weights(f, lambda w: {f"x.{k}": v for k, v in w.items()}),
    "no word embeddings": lambda f: edit_weights(
        f, lambda w: {k: w[k] for k in w if "word_" not in k}
    ),
    "a missing layer": lambda f: edit_weights(f, lambda w: {k: w[k] for k in w if ".2." not in k}),
    "other shapes": lambda f: edit_json(f / "config.json", intermediate_size=64),
}


@pytest.fixture(params=["onnx", "torch"])
def runtime(request, monkeypatch):
    """Run a test once on each runtime."""
    if request.param == "torch":
        request.getfixturevalue("torch_extra")
    monkeypatch.setenv("WSD_BOOT_RUNTIME", request.param)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_broken_folder_trains_nothing(damage, runtime, encoder_folder, texts, seeds):
    DAMAGE[damage](encoder_folder)
    with pytest.raises(EncoderError, match="Cannot load the encoder"):
        wsd_boot.train(texts, seeds, encoder=str(encoder_folder))


@pytest.mark.parametrize(
    "name",
    ["sentence-transformers/all-mpnet-base-v2", "FacebookAI/roberta-base", "google-t5/t5-small"],
)
@pytest.mark.parametrize("kept", [[], ["tokenizer_config.json"]])
def test_other_architectures_are_refused_without_their_vocabulary(
    name, kept, tmp_path, torch_extra
):
    for file in ["config.json", *kept]:
        shutil.copy(download(name, None, TEXT_FILES).folder / file, tmp_path)
    with pytest.raises(EncoderError, match=r"(?i)tokenizer|vocabulary"):
        Encoder(str(tmp_path))


def test_a_cased_vocabulary_is_never_lower_cased(tmp_path, torch_extra):
    whole = get_encoder(MULTILINGUAL)
    for file in ("config.json", "model.safetensors", "vocab.txt"):
        (tmp_path / file).symlink_to(whole.checkpoint.folder / file)
    with pytest.raises(EncoderError, match="capitals"):
        Encoder(str(tmp_path))
    for file in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(whole.checkpoint.folder / file, tmp_path)
        assert Encoder(str(tmp_path)).tokenizer.encode("Paris").tokens[1] == "Paris"
        (tmp_path / file).unlink()


def test_a_slow_tokenizer_is_refused(encoder_folder, torch_extra):
    import transformers

    remove(encoder_folder, "tok*", "vocab*", "special*")
    transformers.CanineConfig().save_pretrained(encoder_folder)
    transformers.CanineTokenizer().save_pretrained(encoder_folder)
    with pytest.raises(EncoderError, match="slow tokenizer"):
        Encoder(str(encoder_folder))


def test_a_network_that_does_not_read_text_is_refused(encoder_folder, torch_extra):
    from transformers import ViTConfig, ViTModel

    config = ViTConfig(hidden_size=12, num_hidden_layers=1, intermediate_size=8, image_size=16)
    ViTModel(config).save_pretrained(encoder_folder)
    with pytest.raises(EncoderError, match="'vit' gives no vector"):
        Encoder(str(encoder_folder))


def test_an_encoder_that_needs_the_extra_says_how_to_get_it(encoder_folder, monkeypatch):
    monkeypatch.setattr(extra, "has_torch_extra", lambda: False)
    edit_json(encoder_folder / "config.json", model_type="roberta")
    with pytest.raises(EncoderError, match=r"'roberta'.*pip install \".\[torch\]\""):
        Encoder(str(encoder_folder))


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """Return an encoder's folder in a private hub cache, which has no reference called main."""
    folder = get_encoder(MINILM).checkpoint.folder
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return shutil.copytree(folder, tmp_path / folder.relative_to(folder.parents[2]))


@pytest.mark.parametrize(
    "missing",
    [["tok*", "vocab*", "special*", "model.*"], ["tok*", "vocab*"], ["model.*"], ["config.json"]],
    ids=str,
)
def test_an_interrupted_download_is_finished(snapshot, missing):
    remove(snapshot, *missing)
    assert (Encoder(MINILM).encode(BANK) == get_encoder(MINILM).encode(BANK)).all()


def test_an_interrupted_download_is_refused_offline(snapshot, monkeypatch):
    remove(snapshot, "tok*", "vocab*")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(EncoderError, match=f"`hf download {MINILM} --revision {snapshot.name}`"):
        Encoder(MINILM, snapshot.name)


def test_offline_with_everything_on_disk(snapshot, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", None)
    monkeypatch.setattr(loading, "download", None)
    for revision in (None, snapshot.name):
        encoder = Encoder(MINILM, revision)
        assert encoder.revision == snapshot.name and encoder.encode(BANK).any()


def swap_two_words(folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["soil"], vocabulary["steel"] = vocabulary["steel"], vocabulary["soil"]
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def reverse_a_layer(folder):
    edit_weights(folder, lambda w: {k: v[::-1].copy() if ".1." in k else v for k, v in w.items()})


@pytest.mark.parametrize("change", [swap_two_words, reverse_a_layer])
@pytest.mark.parametrize("local", [True, False])
def test_a_model_refuses_an_encoder_that_has_changed(
    snapshot, local, change, texts, seeds, monkeypatch
):
    monkeypatch.setattr(encoders, "_encoders", {})
    model = wsd_boot.train(texts, seeds, encoder=str(snapshot) if local else MINILM)
    change(snapshot)
    monkeypatch.setattr(encoders, "_encoders", {})
    with pytest.raises(EncoderError, match=r"has changed|no longer behaves"):
        model.tag("a plant", engine="encoder")
    assert model.tag("a power plant", engine="rules")[0].sense == "factory"


def test_fingerprints_follow_every_file(snapshot, texts, seeds, monkeypatch):
    model = wsd_boot.train(texts, seeds, encoder=MINILM)
    fingerprints = set()
    for file in ("vocab.txt", "tokenizer_config.json", "config.json"):
        monkeypatch.setattr(encoders, "_encoders", {})
        fingerprints.add(wsd_boot.Tagger(model).fingerprint)
        with (snapshot / file).open("a") as stream:
            stream.write("\n")
    assert len(fingerprints) == 3


def test_the_default_encoder_reads_words():
    assert get_encoder(ENGLISH).tokenizer.encode("The bank").tokens[1:-1] == ["the", "bank"]
