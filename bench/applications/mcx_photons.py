"""MCX-CL: 50,000 Monte Carlo photons in a 60 mm cube of tissue, a set-up that is known to absorb 17.7% of them.

A GPU needs millions, so their number grows with the square of --scale.
"""

from typing import Any

import numpy as np
import pmcxcl

from benchmark.harness import SCALE, Error, Errors, measure

ABSORBED_SHARE, ABSORPTION_PER_MM, SECONDS = 0.177, 0.005, 5e-9
SETTINGS = {
    "nphoton": 50_000 * SCALE**2,
    "vol": np.ones((60, 60, 60), np.uint8),
    "tstart": 0,
    "tend": SECONDS,
    "tstep": SECONDS,
    "srcpos": [29, 29, 0],
    "srcdir": [0, 0, 1],
    "issrcfrom0": 1,
    "prop": [[0, 0, 1, 1], [ABSORPTION_PER_MM, 1, 0.01, 1.37]],
    "isreflect": 0,
    "seed": 7,
    "gpuid": 1,
    "issavedet": 0,
}


def check(result: dict[str, Any]) -> Errors:
    by_energy = result["stat"]["energyabs"] / result["stat"]["energytot"]
    by_fluence = result["flux"].sum(dtype=np.float64) * SECONDS * ABSORPTION_PER_MM
    return {
        "absorbed energy": Error(abs(by_energy - ABSORBED_SHARE), 0.005),
        "fluence": Error(abs(by_fluence - ABSORBED_SHARE), 0.005),
    }


if __name__ == "__main__":
    measure(lambda: pmcxcl.run(dict(SETTINGS)), check, repeats=2)
