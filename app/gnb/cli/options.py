"""The flags. Each is a keyword of the Python API, which checks it and knows its default."""

from typing import Any

from click import Argument, Option


def option(names: str, metavar: str | None, help: str, **details: Any) -> Option:
    """With no `metavar`, it is a switch."""
    details |= {"metavar": metavar} if metavar else {"is_flag": True, "default": None}
    return Option(names.split(), help=help, **details)


def _columns(name: str, help: str) -> Option:
    return option(name, "COLUMNS", help, multiple=True)


def _by_class(text: str) -> dict[str, float] | str:
    if "=" not in text:
        return text
    numbers: dict[str, float] = {}
    rest = ""
    for part in text.split(","):  # a class's name may hold a comma
        name, equals, number = (rest + part).rpartition("=")
        if equals:
            numbers[name.strip()] = float(number)
            rest = ""
        else:
            rest += f"{part},"
    if rest:
        raise ValueError("give each class a number, as in yes=0.3,no=0.7")
    return numbers


REFERENCE = Argument(["reference"])
TABLE = Argument(["table"], metavar="FILE")

REGISTRY = option(
    "--registry", "DIR", "The folder of models.  [default: GNB_REGISTRY, else ./models]"
)
JSON = option("--json as_json", None, "Print JSON.")
FORCE = option("--force", None, "Go ahead with what would be refused as unsafe.")
TARGET = option("--target", "COLUMN", "The label.  [default: as in training]")
DESCRIPTION = option("--description", "TEXT", "What the model is for.")
REASON = option("--reason", "TEXT", "Why, for `gnb history`.")
PUBLISHING = [option("--promote", None, "Make the new version production."), FORCE, REASON, JSON]

READING = [
    option("--skip-rows", "N", "Lines to skip above the table.", type=int),
    option("--separator", "CHAR", "Such as ; or tab or space."),
    option("--quote", "double|single|none", "The quotes around cells."),
    option("--decimal", ".|,", "The decimal mark."),
    option("--encoding", "NAME", "Such as cp1250."),
    option("--header/--no-header", None, "Whether the first row names columns."),
    option("--header-rows", "N", "Rows in the header; the first has the names.", type=int),
    option("--sheet", "NAME", "The sheet of a workbook."),
]

RECIPE = [
    option(
        "--method",
        "auto|naive|plain",
        "`auto`, the default, tunes; `naive` does so without the joint bell; "
        "`plain` is scikit-learn's GaussianNB.",
    ),
    _columns(
        "--features", "Use only these. COLUMNS are names, positions or patterns, with commas."
    ),
    _columns("--ignore", "Leave these out."),
    _columns("--categorical", "Treat these as categories."),
    _columns("--numeric", "Treat these as numbers, even 02134 or -999."),
    _columns("--counts", "Treat these as one group of counts."),
    _columns("--zero-is-missing", "In these, 0 means not measured."),
    option(
        "--missing",
        "TEXT",
        "A cell that means not measured, such as -999. Repeat it for more.",
        multiple=True,
    ),
    option(
        "--not-missing",
        "TEXT",
        "A label or category that looks like a missing cell, such as NA. Repeat it for more.",
        multiple=True,
    ),
    option("--impute", "mean", "Fill missing numbers in place of dropping them."),
    option("--priors", "PRIORS", "`uniform`, or as in yes=0.3,no=0.7.", type=_by_class),
    option("--transform", "none|standardize|yeo-johnson", "Fix the transform of numbers."),
    option("--search-smoothing", None, "With plain, choose --var-smoothing by cross-validation."),
    option("--var-smoothing", "X", "Share of the variance added to each class's.", type=float),
    option("--alpha", "X", "Added to each category's count.  [default: 1]", type=float),
    option("--test-size", "SHARE", "Hold out this share in place of cross-validating.", type=float),
    option("--group", "COLUMN", "Never split rows that share this value when holding rows out."),
    option("--time", "COLUMN", "Measure on later rows than were fitted: dates or numbers."),
    option("--seed", "N", "For folds, samples and the held-out part.  [default: 0]", type=int),
]

KEEP_RULE = option("--rule/--no-rule", None, "Whether to keep the rule of the version it follows.")
RULE = [
    option(
        "--cost", "CLASS=N,...", "What a miss of each class costs; others cost 1.", type=_by_class
    ),
    option("--positive", "CLASS", "Of two, the class being looked for.  [default: the rarer]"),
    option("--threshold", "P", "Predict the positive class from this probability up.", type=float),
    option("--min-recall", "R", "Choose the threshold that finds this share.", type=float),
    option("--min-precision", "R", "Choose the threshold that is right this often.", type=float),
    option(
        "--unsure-below", "P", "Flag rows whose top probability is lower; 0 for none.", type=float
    ),
    KEEP_RULE,
]
