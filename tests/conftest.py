import shutil

import pytest
from hypothesis import settings

from tests.support import EXAMPLES, Registry, birds, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _with_examples(folder):
    for name in ("iris", "diabetes", "asthma"):
        shutil.copytree(EXAMPLES / name, folder / name)
    return Registry(folder)


@pytest.fixture
def registry(tmp_path):
    """A registry that does not exist yet."""
    return Registry(tmp_path / "models")


@pytest.fixture
def examples(tmp_path):
    """A copy of the examples, to change."""
    return _with_examples(tmp_path / "examples")


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    """The examples and one model of every other kind. Shared, so leave it as it is."""
    zoo = _with_examples(tmp_path_factory.mktemp("zoo"))
    header, rows = birds()
    zoo.train("birds", header, rows)
    zoo.train("tuned", header, rows, "--ignore", "coast,ringed", "--transform", "yeo-johnson")
    zoo.train("numbered", ["x", "y"], [[at % 7 + 5.5 * (at % 2), at % 2] for at in range(60)])
    zoo.train("flags", ["x", "y"], [[at % 7 + 5.5 * (at % 2), at % 2 == 1] for at in range(60)])
    mails = [[at % 3, at % 2 * 4 + at % 5, 2, ["ham", "spam"][at % 2]] for at in range(60)]
    zoo.train("mail", ["hello", "money", "the", "kind"], mails, "--counts", "hello,money,the")
    odd = [
        [at + 1, at % 5 + at % 2, at % 3, at % 4 + 0.5, at % 7, ["<i>bas</i>", "élevé"][at % 2]]
        for at in range(60)
    ]
    zoo.train("odd", ["id", "model_config", "class", "<b>x</b>", 'a "b"', "level"], odd)
    return zoo


@pytest.fixture(scope="session")
def server(zoo):
    """A real `gnb serve` of the zoo, with default settings."""
    with serving(zoo.path) as server:
        yield server
