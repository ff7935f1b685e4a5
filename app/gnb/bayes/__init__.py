"""The mathematics: inputs, terms, the model, scoring, explanation and drift. NumPy, and no I/O.

Observations are a float64 matrix of (inputs, rows): with the rows last, NumPy's inner loops are
long. A missing value is NaN, and a category is its position in the input's `categories`.
"""
