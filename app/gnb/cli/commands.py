"""Every command. What is slow to load is imported on use, so that `gnb --help` stays quick."""

import sys
from collections.abc import Callable
from pathlib import Path
from shlex import quote
from typing import Any

from click import Argument, Command, Parameter

import gnb
from gnb.cli.options import (
    DESCRIPTION,
    FORCE,
    JSON,
    KEEP_RULE,
    PUBLISHING,
    READING,
    REASON,
    RECIPE,
    REFERENCE,
    REGISTRY,
    RULE,
    TABLE,
    TARGET,
    option,
)
from gnb.cli.output import echo, echo_json, echo_table, one_line
from gnb.sdk.caller import note

COMMANDS: list[Command] = []


def command(name: str, *parameters: Parameter) -> Callable[[Callable[..., None]], None]:
    """Add a command. Its function gets only the flags that were given."""

    def add(function: Callable[..., None]) -> None:
        def run(**flags: Any) -> None:
            function(**{key: value for key, value in flags.items() if value not in (None, ())})

        params = [*parameters, REGISTRY]
        COMMANDS.append(Command(name, callback=run, params=params, help=function.__doc__))

    return add


@command(
    "train",
    TABLE,
    option("--target", "COLUMN", "The label: a name, a position from 1, or `last`."),
    option("--like", "REFERENCE", "Take that version's name, target, options and rule."),
    option("--name", "NAME", "The model's name.  [default: the file's]"),
    DESCRIPTION,
    *RECIPE,
    *RULE,
    *READING,
    *PUBLISHING,
)
def train(**flags: Any) -> None:
    """Train a model on a table, and publish it."""
    _publish(gnb.train, **flags)


@command("update", REFERENCE, TABLE, TARGET, *RULE, *READING, *PUBLISHING)
def update(**flags: Any) -> None:
    """Publish a version that has also learned more rows."""
    _publish(gnb.update, **flags)


@command(
    "import",
    Argument(["file"]),
    option("--name", "NAME", "The model's name.", required=True),
    option("--trust", None, "Agree that loading the file may run its code."),
    option(
        "--features",
        "NAMES",
        "The features' names in order, with commas.  [default: the model's own, or x0, x1, ...]",
    ),
    DESCRIPTION,
    KEEP_RULE,
    *PUBLISHING,
)
def import_model(**flags: Any) -> None:
    """Publish a fitted scikit-learn GaussianNB.

    FILE is a joblib, pickle or skops file, or the folder of an MLflow model.
    """
    _publish(gnb.import_model, **flags)


@command("decide", REFERENCE, *RULE, *PUBLISHING)
def decide(**flags: Any) -> None:
    """Publish the same model with another rule. With no rule, show what thresholds would do."""
    _publish(gnb.decide, **flags)


def _publish(make: Callable[..., Any], as_json: bool = False, **flags: Any) -> None:
    from gnb.cli.display import echo_published, echo_thresholds
    from gnb.sdk.publishing import NotPromoted

    try:
        model = make(**flags)
    except NotPromoted as refusal:
        echo_published(refusal.model, as_json=as_json)
        raise
    if isinstance(model, list):  # `decide`, with no rule to publish
        if as_json:
            echo_json({"thresholds": model})
        else:
            echo_thresholds(model)
        return
    echo_published(model, as_json=as_json)
    flag = f" --registry {quote(flags['registry'])}" if "registry" in flags else ""
    if model.is_production:
        note(f"It is production. Serve it with: gnb serve{flag}")
    else:
        note(f"Production has not changed. To serve this version: gnb promote {model}{flag}")


@command("examples", REASON)
def examples(**flags: Any) -> None:
    """Train and publish the example models."""
    for model in gnb.examples(**flags):
        assert model.metrics
        accuracy, method = model.metrics["held_out"]["accuracy"], model.metrics["method"]
        echo(f"Published {model}: accuracy {accuracy:.4f} on {method}.")


@command(
    "predict",
    REFERENCE,
    TABLE,
    option(
        "-o --output",
        "FILE",
        "A .csv, .tsv, .jsonl or .parquet file.  [default: CSV on standard output]",
    ),
    option("--reasons", "N", "Name the N features that speak most for each answer.", type=int),
    option("--raw", None, "Write for a program: commas, points, and no ' before a formula."),
    *READING,
)
def predict(output: str | None = None, **flags: Any) -> None:
    """Add predictions to a table."""
    done = gnb.predict(output=output or sys.stdout.buffer, **flags)
    summary = "{model}@{version} predicted {rows:,} rows, of which {outliers:,} are outliers."
    note(summary.format(**done))


@command(
    "evaluate",
    REFERENCE,
    TABLE,
    TARGET,
    option("--labels", "FILE", "Take the labels from this table."),
    option("--on", "COLUMN", "Its column of ids, matched to the same column or a log's gnb_id."),
    option("--against", "REFERENCE", "Compare with this version on the same rows."),
    option(
        "--require",
        "CONDITION",
        "Fail unless this holds, as in 'auc>=0.8' or 'recall:yes>=0.9'. Repeat it for more.",
        multiple=True,
    ),
    *READING,
    JSON,
)
def evaluate(as_json: bool = False, **flags: Any) -> None:
    """Score a version on a labelled table."""
    from gnb.cli.evaluations import echo_result
    from gnb.sdk.evaluating import RequirementsNotMet

    name = _table_name(flags["table"])
    try:
        echo_result(gnb.evaluate(**flags), name, as_json=as_json)
    except RequirementsNotMet as refusal:
        echo_result(refusal.result, name, as_json=as_json)
        raise


def _table_name(table: str) -> str:
    if table == "-":
        return "standard input"
    path = Path(table)
    return str(path) if path.is_dir() else path.name


@command("list", JSON)
def list_models(as_json: bool = False, **flags: Any) -> None:
    """List the models, with their versions and aliases."""
    models = gnb.list(**flags)
    if as_json:
        echo_json({"models": models})
    elif models:
        _echo_models(models)
    else:
        echo("There are no models in the registry. Make one with: gnb train")


def _echo_models(models: list[dict[str, Any]]) -> None:
    rows = [["Model", "Versions", "Aliases"]]
    for model in models:
        aliases = (f"{alias}={number}" for alias, number in model["aliases"].items())
        rows.append([model["name"], ", ".join(map(str, model["versions"])), ", ".join(aliases)])
    echo_table(rows, numbers=False)
    for problem in dict.fromkeys(why for model in models for why in model["problems"].values()):
        echo(f"Problem: {problem}")


@command("show", REFERENCE, JSON)
def show(as_json: bool = False, **flags: Any) -> None:
    """Show a version: its features, classes and metrics."""
    from gnb.cli.display import echo_version

    if as_json:
        echo_json(gnb.show(**flags))
    else:
        echo_version(gnb.load(**flags))


@command("history", Argument(["name"]), JSON)
def history(as_json: bool = False, **flags: Any) -> None:
    """Show who changed a model, when and why."""
    events = gnb.history(**flags)
    if as_json:
        echo_json(events)
        return
    if not all(event["time"] for event in events):
        note("Changes with no time were not recorded, but inferred from the versions and aliases.")
    rows = ([one_line(str(cell or "-")) for cell in event.values()] for event in events)
    echo_table([[key.title() for key in events[0]], *rows], numbers=False)


@command("report", REFERENCE, option("-o --output", "FILE", "[default: NAME-VERSION.html]"))
def report(**flags: Any) -> None:
    """Write the training report as one HTML file."""
    note(f"Wrote {gnb.report(**flags)}.")


@command(
    "promote",
    REFERENCE,
    option("--alias", "NAME", "The alias to move.  [default: production]"),
    option("--check", "FILE", "Refuse a version that is clearly worse on this labelled file."),
    TARGET,
    *READING,
    FORCE,
    REASON,
)
def promote(reference: str, alias: str = "production", **flags: Any) -> None:
    """Point an alias at a version."""
    number = gnb.promote(reference, alias=alias, **flags)
    echo(f"{reference.partition('@')[0]}@{alias} is version {number}.")


@command("rollback", Argument(["name"]), REASON)
def rollback(name: str, **flags: Any) -> None:
    """Return to the previous production version."""
    echo(f"{name}@production is version {gnb.rollback(name, **flags)}.")


@command("unalias", Argument(["reference"], metavar="NAME@ALIAS"), REASON)
def unalias(reference: str, **flags: Any) -> None:
    """Remove an alias other than production."""
    gnb.unalias(reference, **flags)
    echo(f"Removed the alias {reference}.")


@command("delete", Argument(["reference"], metavar="NAME@VERSION"), REASON)
def delete(reference: str, **flags: Any) -> None:
    """Delete a version that no alias names."""
    gnb.delete(reference, **flags)
    echo(f"Deleted {reference}.")


@command(
    "serve",
    option("--host", "ADDRESS", "The address to listen on.  [default: 127.0.0.1]"),
    option("--port", "N", "The port; 0 takes a free one.  [default: 8000]", type=int),
    option("--workers", "N", "How many processes serve.  [default: 1]", type=int),
    option("--public", None, "Allow open access from other machines."),
    option("--prediction-log", "DIR", "Keep every prediction in Parquet files under this folder."),
)
def serve(**flags: Any) -> None:
    """Serve the registry over HTTP. GNB_* variables hold the other settings."""
    from gnb.api.server import runner

    runner.serve(flags)
