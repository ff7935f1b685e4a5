"""Models whose names, or whose features' names, are hard to make identifiers of."""

# No two differ by case alone, since training and import refuse that.
FEATURES = {
    "alike": ["Age", "age_", "AGE?", "a b", "a-b", "a.b", "CD4+", "CD4-", "%", "#", "bmi"],
    "scripts": [
        *("年龄", "возраст", "Größe", "2nd", "x", "x²"),
        *("दिन", "दान"),  # these differ only by marks that are no letters
        *("y", "\N{FULLWIDTH LATIN SMALL LETTER Y}?"),  # one identifier to Python
        "نیم\N{ZERO WIDTH NON-JOINER}سال",
    ],
    "reserved": ["d", "cls", "src_dict", "field_dict", "to_dict", "from_dict", "self", "e"],
    "a-b": ["hyphen"],
    "a_b": ["underscore"],
    "diabetes2": ["sugar"],  # like diabetes@2
    "reference": ["page"],  # like /model/{reference}
}


def add_awkward_models(registry):
    """Add them to a registry that has the examples."""
    for name, features in FEATURES.items():
        columns = range(len(features))
        rows = [
            [*(at * (column + 1) % 17 + 5.5 * (at % 2) for column in columns), "ab"[at % 2]]
            for at in range(60)
        ]
        registry.train(name, [*features, "label"], rows, "--method", "plain")
    for alias in ("blue-green", "blue_green"):
        registry.run("promote", "iris@1", "--alias", alias)
