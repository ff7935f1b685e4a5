"""The kinds of term. A new one is a module here, and its name in `Term`."""

from typing import get_args

from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Counts
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.joint import Joint
from gnb.bayes.terms.missingness import Missingness

Term = Gaussian | Categorical | Counts | Missingness | Joint

KINDS = get_args(Term)
