"""Shocks resampled from held-out errors, and the quantiles of the paths that they drive."""

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Prediction
from epivane.core.quantiles import LEVELS, MEDIAN

# A few dozen errors hold no 1-in-100 one, and say only roughly how large errors are. So each draw is blurred by this
# share of their size, and each path has a size of its own, whose logarithm varies by this much.
BLUR = 0.3
SIZE_DOUBT = 0.3
PATHS = 1000


def draw_shocks(errors: Floats, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
    """Shocks [path, horizon] with the variance of the known `errors`. Each has its mirror image, so none is a bias."""
    known = errors[~np.isnan(errors)]
    picks, blur = rng.choice(known - known.mean(), (paths // 2, horizon)), rng.standard_normal((paths // 2, horizon))
    sizes = np.exp(SIZE_DOUBT * rng.standard_normal((paths // 2, 1)) - SIZE_DOUBT**2)
    shocks = sizes * (np.sqrt(1 - BLUR**2) * picks + BLUR * known.std() * blur)
    return np.vstack([shocks, -shocks])


def centre_paths(point: Floats, paths: Floats) -> Prediction:
    """The paths' quantiles, moved so that their median is the point forecast and no draw changes that."""
    quantiles = np.quantile(paths, LEVELS, axis=0).T
    return Prediction(point[:, None] + (quantiles - quantiles[:, [MEDIAN]]), point)
