import doctest
import inspect
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import gnb
from gnb.cli import main
from gnb.sdk.keywords import RULE_NAMES
from gnb.tables.options import ReadOptions
from gnb.training.recipe import Recipe
from tests.support import ROOT, environment

MANUAL = ROOT / "docs/python.md"


def printed(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True, env=environment())


def test_the_manuals_examples_run():
    result = doctest.testfile(str(MANUAL), False, optionflags=doctest.NORMALIZE_WHITESPACE)

    assert result.attempted and not result.failed


def test_every_public_name_is_typed_and_documented():
    source = Path(gnb.__file__).read_text()

    for name in set(dir(gnb)) - {"__version__"}:
        assert getattr(gnb, name).__doc__ and f"import {name} as {name}\n" in source
        assert f"gnb.{name}" in MANUAL.read_text()


def test_every_command_is_a_function_and_every_flag_a_keyword():
    options = {*Recipe.__struct_fields__, *vars(ReadOptions()), *RULE_NAMES}

    for name in main.commands.keys() - {"serve"}:
        function = getattr(gnb, "import_model" if name == "import" else name)
        flags = {each.name for each in main.commands[name].params} - {"as_json"}
        keywords = set(inspect.signature(function).parameters) - {"options"}
        assert flags - options == keywords - options
    assert options <= {each.name for each in main.commands["train"].params}


def test_importing_loads_nothing_and_predicting_no_training_library():
    script = """
import sys, gnb
print(sorted({'numpy', 'msgspec', 'pyarrow', 'click'} & set(sys.modules)))
import numpy
print(gnb.load('iris').predict(numpy.array([[5, 3.2, 1.5, 0.3]])))
print(sorted({'sklearn', 'scipy', 'pandas', 'polars', 'fastapi'} & set(sys.modules)))
"""
    assert printed(script) == "[]\n['setosa']\n[]\n"


def test_a_command_does_not_load_pandas(frame):
    frame.to_csv("birds.csv", index=False)
    script = """
import sys, gnb.cli
gnb.cli.main('train birds.csv --target species --method plain'.split(), standalone_mode=False)
print('pandas' in sys.modules)
"""
    assert printed(script).endswith("Published birds@1 in models.\nFalse\n")


def test_keywords_do_what_flags_do(registry, frame):
    frame.to_csv("birds.csv", index=False, sep=";")
    flags = "--ignore wing --missing -999 --priors auk=1,gull=2,tern=1 --test-size 0.3 --seed 4"
    theirs = registry.json(
        "train", "birds.csv", "--target", "6", "--separator", ";", *flags.split()
    )

    model = gnb.train(
        "birds.csv",
        target=6,
        separator=";",
        ignore="wing",
        missing=-999,
        priors={"auk": 1, "gull": np.int64(2), "tern": 1},
        test_size=np.float64(0.3),
        seed=np.int64(4),
    )

    unworded = {"findings": None}  # they name keywords in one, and flags in the other
    assert gnb.show(model) | unworded == registry.json("show", "birds@2") | unworded
    assert gnb.show(model)["provenance"]["options"] == theirs["provenance"]["options"]
    assert model.metrics == theirs["metrics"]
    assert gnb.evaluate("birds", frame) == registry.json("evaluate", "birds", "birds.csv")
    assert gnb.list() == registry.json("list")["models"]


@pytest.mark.parametrize(
    ("keywords", "flags", "message"),
    [
        ({"method": "best"}, "--method best", "is wrong: give 'auto' or"),
        ({"test_size": 1}, "--test-size 1", "is wrong: give a number that is above 0 and below 1"),
        ({"alpha": float("nan")}, "--alpha nan", "is wrong: give a number"),
        ({"seed": -1}, "--seed -1", "is wrong: give a whole number that is at least 0"),
        ({"priors": "even"}, "--priors even", "is wrong: give a number for each class"),
        ({"separator": "ab"}, "--separator ab", "is wrong: give one character"),
        ({"encoding": "rot13"}, "--encoding rot13", "is wrong: give an encoding"),
        ({"skip_rows": -1}, "--skip-rows -1", "is wrong"),
        ({"counts": "beak"}, "--counts beak", "takes two or more columns"),
    ],
)
def test_a_mistake_names_the_keyword_or_the_flag(registry, frame, keywords, flags, message):
    frame.to_csv("birds.csv", index=False)

    with pytest.raises(gnb.UserError, match=f"`{next(iter(keywords))}` {message}"):
        gnb.train("birds.csv", target="species", **keywords)
    refusal = registry.refused("train", "birds.csv", "--target", "species", *flags.split())

    assert f"{flags.split()[0]} {message}" in refusal and not registry.path.exists()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tets_size": 0.3}, "Did you mean 'test_size'"),
        ({"promote": "no"}, "`promote` is wrong: give True or False"),
        ({"ignore": [None]}, "`ignore` is wrong: give a name or a list"),
        ({"name": None}, "Give one with `name`"),
        ({"sheet": "Birds"}, "`sheet` is for files"),
        ({"registry": 3}, "`registry` is wrong: give a path"),
    ],
)
def test_what_only_python_can_get_wrong_is_refused(frame, keywords, message):
    with pytest.raises(gnb.UserError, match=message):
        gnb.train(frame, **{"target": "species", "name": "m"} | keywords)


def test_a_model_stands_for_its_version_in_its_own_registry(frame, monkeypatch):
    monkeypatch.setenv("GNB_REGISTRY", "elsewhere")
    first = gnb.train(frame[:100], target="species", name="m", method="plain")
    monkeypatch.delenv("GNB_REGISTRY")

    second = gnb.update(first, frame[100:], promote=True)

    assert second.before == gnb.evaluate(first, frame[100:])
    assert (gnb.promote(second, alias="staging"), gnb.rollback(second)) == (2, 1)
    gnb.unalias("m@staging", registry="elsewhere")
    gnb.delete(second)
    assert gnb.list(registry="elsewhere")[0]["versions"] == [1] and not Path("models").exists()
    assert gnb.report(first).read_text().lower().startswith("<!doctype html>")


def test_a_packaged_example_is_never_changed():
    with pytest.raises(gnb.UserError, match="no registry at models"):
        gnb.promote(gnb.load("diabetes@1"))


def test_a_refused_promotion_says_what_was_published(frame):
    options = {"target": "species", "name": "m", "method": "plain"}
    gnb.train(frame, **options)

    with pytest.raises(gnb.UserError, match=r"m@2 was published.*gnb.promote\('m@2', force=True\)"):
        gnb.train(frame, ignore=["wing"], promote=True, **options)

    assert gnb.load("m").version == 1


def test_a_saved_estimator_is_imported_only_with_trust(frame):
    rows = frame[["beak", "wing"]].to_numpy()
    joblib.dump(stock := GaussianNB().fit(rows, frame["species"]), "stock.joblib")

    with pytest.raises(gnb.UserError, match="add `trust=True`"):
        gnb.import_model("stock.joblib", name="m")
    model = gnb.import_model("stock.joblib", name="m", trust=True, features=["beak", "wing"])

    np.testing.assert_allclose(model.predict_proba(frame), stock.predict_proba(rows), atol=1e-9)


def test_notes_are_logged_in_pythons_words(frame, caplog, capsys):
    frame.to_csv("birds.csv", index=False, header=False)

    model = gnb.train("birds.csv", target="last", method="plain")

    assert caplog.messages == model.notes and "pass `header=True`." in model.notes[0]
    assert "--header" in model.stored.artifact.notes[0] and not capsys.readouterr().out
