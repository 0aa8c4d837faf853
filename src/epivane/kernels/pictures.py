"""The filters of PNG, undone."""

import numpy as np

from epivane.kernels.jit import kernel

_BYTES_A_DOT = 4


@kernel
def unfilter(rows: np.ndarray) -> None:
    """In place. A row's first byte says what its others were predicted from: 1 left, 2 above, 3 their mean, 4 Paeth."""
    for y in range(len(rows)):
        for x in range(1, rows.shape[1]):
            left = int(rows[y, x - _BYTES_A_DOT]) if x > _BYTES_A_DOT else 0
            above = int(rows[y - 1, x]) if y else 0
            corner = int(rows[y - 1, x - _BYTES_A_DOT]) if y and x > _BYTES_A_DOT else 0
            to_left, to_above, to_corner = abs(above - corner), abs(left - corner), abs(left + above - 2 * corner)
            paeth = left if to_left <= min(to_above, to_corner) else above if to_above <= to_corner else corner
            rows[y, x] = (rows[y, x] + (0, left, above, (left + above) // 2, paeth)[rows[y, 0]]) % 256
