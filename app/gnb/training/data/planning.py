"""Which columns to survey: those that a recipe allows, or those that a model has."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations

from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.terms import Term
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Counts
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.words import DASHES, MISSING, match_key
from gnb.errors import UserError
from gnb.tables.added import LOG_COLUMNS, answer_columns
from gnb.tables.observations import feature_columns
from gnb.tables.table import Table
from gnb.training.data.markers import marker_values
from gnb.training.data.survey import Column
from gnb.training.data.vocabulary import Vocabulary
from gnb.training.recipe import Recipe


def select(table: Table, asked: Sequence[str]) -> list[int]:
    """Return the columns that names, positions and patterns such as `word_*` mean, in order."""
    found: list[int] = []
    for text in asked:
        is_name = table.position(text) is not None
        if not is_name and "," in text:
            found += select(table, [part.strip() for part in text.split(",")])
        elif not is_name and "*" in text and (matches := _matching(table, text)):
            found += matches
        else:
            found.append(table.find(text))
    return list(dict.fromkeys(found))


def _matching(table: Table, pattern: str) -> list[int]:
    pattern = match_key(pattern)
    return [at for at, name in enumerate(table.names) if fnmatchcase(match_key(name), pattern)]


def by_recipe(table: Table, target: int, recipe: Recipe) -> list[Column]:
    features, ignored = select(table, recipe.features), set(select(table, recipe.ignore))
    zeros, categories, numbers, counts = _asked_types(table, target, recipe)
    typed = zeros | categories | numbers | counts
    markers = marker_values(recipe.missing)
    missing = [*MISSING - {"na"}, *recipe.missing]  # what NA means, the other values will show
    reasons = _not_features(table)
    named = typed.union(features)

    def column(at: int) -> Column:
        feature = Input(
            name=table.names[at],
            missing_values=(*markers, 0.0) if at in zeros else markers,
            minimum=0 if at in counts else None,
        )
        return Column(
            at,
            Vocabulary(missing, recipe.not_missing),
            feature,
            is_number=False if at in categories else None,
            typed=at in typed,
            as_written=at in numbers,
            asked_for=at in named and bool(feature.name),
            left_out=None if at in named else reasons.get(at),
        )

    candidates = features or range(len(table.names))
    return [column(at) for at in candidates if at != target and at not in ignored]


def _not_features(table: Table) -> dict[int, str]:
    reasons = dict.fromkeys(answer_columns(table.names), "it is a model's answer")
    reasons |= dict.fromkeys(LOG_COLUMNS, "the prediction log added it")
    by_name = {at: reasons[name] for at, name in enumerate(table.names) if name in reasons}
    return by_name | dict.fromkeys(table.index_columns, "it is the index")


def by_model(table: Table, model: Model) -> list[Column]:
    def vocabulary(feature: Input) -> Vocabulary:
        dashes = DASHES if feature.has_blank else ()
        return Vocabulary([*MISSING, *model.missing, *dashes], feature.categories or ())

    return [
        Column(at, vocabulary(each), each, each.is_number, asked_for=True)
        for each, at in zip(model.inputs, feature_columns(table, model.names), strict=True)
    ]


def own_terms(inputs: Sequence[Input]) -> tuple[Term, ...]:
    """Choose each input's likelihood. Those that cannot be negative are one group of counts."""
    counts = tuple(row for row, each in enumerate(inputs) if each.minimum == 0)
    terms: list[Term] = [
        Gaussian(inputs=(row,)) if each.is_number else Categorical(inputs=(row,))
        for row, each in enumerate(inputs)
        if each.minimum != 0
    ]
    return (*terms, Counts(inputs=counts)) if counts else tuple(terms)


def _asked_types(table: Table, target: int, recipe: Recipe) -> list[set[int]]:
    """Return the columns of --zero-is-missing, --categorical, --numeric and --counts."""
    options = recipe.zero_is_missing, recipe.categorical, recipe.numeric, recipe.counts
    asked = [set(select(table, names)) - {target} for names in options]
    for first, second in combinations(asked, 2):
        if both := first & second:
            raise UserError(
                f"The column {table.names[min(both)]!r} is given to two of --categorical, "
                "--numeric, --counts and --zero-is-missing. Choose one."
            )
    if len(asked[-1]) == 1:
        raise UserError("--counts takes two or more columns: it models the share of each.")
    return asked
