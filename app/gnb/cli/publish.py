"""Publishing a new version and saying what it is: the end of train, update and import."""

from pathlib import Path
from typing import Any

from gnb.cli import display
from gnb.cli.output import note, registry_flag, say, say_json
from gnb.registry import location, publishing, store
from gnb.registry.descriptions import describe
from gnb.registry.publishing import Draft
from gnb.registry.records import Metrics


def publish(
    registry: Path | None,
    name: str,
    draft: Draft,
    *,
    promote: bool,
    force: bool,
    as_json: bool,
    **extra: Any,
) -> None:
    root = location.for_publishing(registry)
    version = store.load(root, name, publishing.publish(root, name, draft))
    production = store.production(root, name)
    artifact = version.artifact
    if as_json:
        say_json(describe(version) | extra)
    else:
        display.say_features(artifact.model)
        say()
        if artifact.metrics:
            display.say_metrics(artifact.metrics, _beside(version, production))
            say()
        say(f"Published {version} in {root}.")
    note(*artifact.notes)
    if promote:
        publishing.promote(root, str(version), force=force)
    flag = registry_flag(registry)
    if promote or (production and production.number == version.number):
        note(f"It is production. Serve it with: gnb serve{flag}")
    else:
        note(f"Production has not changed. To serve this version: gnb promote {version}{flag}")


def _beside(version: store.Version, production: store.Version | None) -> dict[str, Metrics]:
    if production is None or production.number == version.number or not production.artifact.metrics:
        return {}
    return {f"Production ({production})": production.artifact.metrics}
