"""Entry point of a host process: FILE FUNCTION JSON_ARGUMENTS RESULT_FILE."""

import json
import sys
import traceback
from pathlib import Path

from .suite import load
from .verdict import PASS, WRONG, Stop


def main(path, name, arguments, result_path):
    try:
        outcome = PASS, getattr(load(path), name)(*json.loads(arguments)) or ""
    except Stop as stop:
        outcome = stop.verdict, str(stop)
    except Exception as error:  # noqa: BLE001 (any fault of a case is its verdict)
        line = traceback.extract_tb(error.__traceback__)[-1].lineno
        outcome = WRONG, f"the case itself raised {error!r} at line {line}"
    Path(result_path).write_text(json.dumps(outcome))


if __name__ == "__main__":
    main(*sys.argv[1:])
