# The server's modules tell Arrow that there is no pandas, unless it is loaded already.
import pandas  # noqa: F401
