import io
import json
import logging
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import wsd_boot

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep out of the user's cache, unless WSD_BOOT_CACHE names one to save time."""
    os.environ.setdefault("WSD_BOOT_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def data():
    """The folder of benchmark corpora, which may not be redistributed with the project."""
    folder = Path(os.environ.get("WSD_BOOT_TEST_DATA", "no benchmark data"))
    if not folder.is_dir():
        pytest.skip("needs the benchmark corpora: set WSD_BOOT_TEST_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def nltk_data(data):
    import nltk.data

    nltk.data.path.insert(0, str(data / "nltk_data"))
    return data / "nltk_data"


@pytest.fixture
def no_wordnets(monkeypatch):
    """A machine on which no wordnet has been downloaded."""
    from wsd_boot.wordnet import lexicon_bundle

    monkeypatch.setattr("nltk.data.path", [])
    lexicon_bundle._open_lexicon_bundle.cache_clear()
    yield
    lexicon_bundle._open_lexicon_bundle.cache_clear()


@pytest.fixture(scope="session")
def trained_pipeline():
    pytest.importorskip("en_core_web_sm", reason="needs the spaCy pipeline en_core_web_sm")
    return "en_core_web_sm"


@pytest.fixture(scope="session")
def seeds():
    return {"plant": {"living": ["leaf", "grow"], "factory": ["worker", "power plant"]}}


@pytest.fixture(scope="session")
def texts():
    """Only the first sentence of each four has a seed; the others must be bootstrapped."""
    living = ["grow shoots", "shoots soil", "soil water", "water garden"]
    factory = ["workers assemble", "assemble cars", "cars steel", "steel Ohio"]
    frames = "Some {} at the plant with its {}.", "More {} for a plant and the {}!"
    frames += "The {} in that plant or some {}.", "No {} by this plant but a {}."
    return [frame.format(*words.split()) for frame in frames for words in living + factory]


@pytest.fixture(scope="session")
def model(texts, seeds):
    return wsd_boot.train(texts, seeds, learner="cautious")


@pytest.fixture(scope="session")
def model_folder(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("models") / "plant")
    return folder


@pytest.fixture(scope="session")
def guided():
    """The default learner on the bundled sample."""
    return wsd_boot.train("sample:prose", "sample:prose")


@pytest.fixture
def encoder_folder(tmp_path):
    """A copy of a small real encoder, which a test may damage."""
    from wsd_boot.encoding.encoder import get_encoder

    source = get_encoder("sentence-transformers/all-MiniLM-L6-v2").checkpoint.folder
    return shutil.copytree(source, tmp_path / "encoder")


@pytest.fixture
def torch_extra():
    pytest.importorskip("transformers", reason='needs the extra: pip install ".[torch]"')
    return pytest.importorskip("torch", reason='needs the extra: pip install ".[torch]"')


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(monkeypatch, capfd, caplog):
    """Run the command line in this process, which is far quicker than starting one."""
    from wsd_boot.cli import main

    monkeypatch.setattr("wsd_boot.cli.options.start", lambda pipeline=None: None)
    logger = logging.getLogger("wsd_boot")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["wsd-boot", *map(str, arguments)])
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode())))
        )
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        sys.stdout.flush()
        out, err = capfd.readouterr()
        records = [json.loads(line) for line in out.splitlines() if line.startswith('{"doc"')]
        return SimpleNamespace(code=stopped.value.code or 0, out=out, err=err, records=records)

    return run


@pytest.fixture(scope="module")
def browser():
    if not (
        chromium := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("needs Chromium on PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser, tmp_path):
    """Show some HTML at a desk's width or a phone's. It may load nothing, and may not fail."""
    events, pages = [], []

    def open_page(content, width=1280):
        (path := tmp_path / "page.html").write_text(content, "utf-8")
        pages.append(
            page := browser.new_page(viewport={"width": width, "height": 800}, has_touch=True)
        )
        page.on("request", lambda request: path.name in request.url or events.append(request.url))
        page.on("pageerror", events.append)
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []


@pytest.fixture
def box_of():
    """Where a piece of text is drawn inside an element."""
    script = """(element, text) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (!walker.nextNode().data.includes(text));
        const [range, start] = [new Range(), walker.currentNode.data.indexOf(text)];
        range.setStart(walker.currentNode, start);
        range.setEnd(walker.currentNode, start + text.length);
        return range.getBoundingClientRect().toJSON();
    }"""
    return lambda element, text: SimpleNamespace(**element.evaluate(script, text))


@pytest.fixture(scope="session")
def arabic():
    """A model, and its texts. The first starts with a Latin name."""
    texts = ["BBC شرب الرجل من عين الماء قرب الجبل", "فحص الطبيب عين المريض " + "في المستشفى " * 12]
    seeds = {"عين": {"spring": ["الماء"], "eye": ["الطبيب"]}}
    return wsd_boot.train(texts, seeds, language="ar", learner="cautious"), texts
