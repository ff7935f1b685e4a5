"""How large a model may be."""

MAX_CLASSES = 1_000
MAX_CATEGORIES = 10_000  # in one feature
MAX_PARAMETERS = 2_000_000  # classes * (features + categories)
MAX_MAGNITUDE = 1e100  # of a training value, whose square must fit a float with room to spare
