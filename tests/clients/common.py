"""Shared by the client runners: the platform check, one process per case, the totals."""
import argparse
import collections
import ctypes
import os
import re
import signal
import subprocess
import sys
import tempfile
import time

PASS, FAIL, SKIP, CRASH, TIMEOUT = "pass", "fail", "skip", "crash", "timeout"
DEBIAN_PYTHON = "/usr/bin/python3"

# judge(exit status, output) returns PASS, FAIL or SKIP. It is not asked after a signal.
Case = collections.namedtuple("Case", "name argv judge env", defaults=[{}])


def refuse(why):
    print(f"cannot run: {why}", file=sys.stderr, flush=True)
    print("0 passed, 0 failed, 0 skipped")
    sys.exit(2)


def need(present, what):
    if not present:
        refuse(f"needs {what}")


def can_import(python, *modules):
    try:
        probe = [python, "-c", "import " + ", ".join(modules)]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def loads(library):
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


def print_platforms():
    cl = ctypes.CDLL("libOpenCL.so.1")
    ids, count = (ctypes.c_void_p * 16)(), ctypes.c_uint(0)
    if cl.clGetPlatformIDs(16, ids, ctypes.byref(count)) != 0:
        return
    for handle in ids[: count.value]:
        name = ctypes.create_string_buffer(1024)
        cl.clGetPlatformInfo(ctypes.c_void_p(handle), 0x0902, ctypes.c_size_t(1024), name, None)
        print("name=" + name.value.decode(errors="replace"))


def start(doc, timeout, extra=lambda parser: None):
    """Parses the command line and insists on exactly one visible platform."""
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("--full", action="store_true", help="run everything, not the quick subset")
    parser.add_argument("--only", metavar="REGEX", help="keep the cases whose name matches")
    parser.add_argument("--timeout", type=float, metavar="S", help="seconds allowed per case")
    parser.add_argument("-v", "--verbose", action="store_true", help="list passes too")
    extra(parser)
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so the running case is ended
    args.timeout = args.timeout or timeout * (10 if args.full else 1)
    need(os.environ.get("OCL_ICD_VENDORS"), "OCL_ICD_VENDORS (a directory with one .icd file)")
    # Asked in a child, so that a driver that dies while loading cannot take the runner with it.
    _, out = execute([sys.executable, os.path.abspath(__file__)], {}, 60, None)
    names = re.findall(r"^name=(.*)$", out, re.MULTILINE)
    if not names:
        refuse("no OpenCL platform is visible")
    if len(names) > 1:
        refuse(f"more than one platform is visible: {', '.join(names)}")
    print(f"platform: {names[0]}", flush=True)
    return args


def execute(argv, env, timeout, cwd):
    """Returns (exit status, output). The status is None after a timeout."""
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(argv, env={**os.environ, **env}, cwd=cwd, stdout=log, stderr=log,
                                 stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        log.seek(0)
        return status, re.sub(r"\x1b\[[0-9;]*m", "", log.read().decode(errors="replace"))


def record(args, totals, name, result, output="", seconds=None):
    totals[result] += 1
    if result != PASS or args.verbose:
        print(f"{result:7} {name}" + ("" if seconds is None else f" ({seconds:.1f} s)"))
    if result not in (PASS, SKIP):
        for line in [line for line in output.splitlines() if line.strip()][-6:]:
            print("        | " + line[:200])
    sys.stdout.flush()


def finish(totals):
    failed = totals[FAIL] + totals[CRASH] + totals[TIMEOUT]
    if totals[CRASH] or totals[TIMEOUT]:
        print(f"among the failed: {totals[CRASH]} crashed, {totals[TIMEOUT]} timed out")
    print(f"{totals[PASS]} passed, {failed} failed, {totals[SKIP]} skipped")
    sys.exit(0 if totals[PASS] and not failed else 1)


def run(args, cases, files=None, skip=()):
    """Runs each case in its own process, in an empty directory to which `files` are added.

    `skip` maps the names of cases that are not to be run to the reason.
    """
    totals = collections.Counter()
    with tempfile.TemporaryDirectory() as cwd:
        for name, text in (files or {}).items():
            with open(os.path.join(cwd, name), "w") as f:
                f.write(text)
        for case in cases:
            if args.only and not re.search(args.only, case.name):
                continue
            if case.name in skip:
                record(args, totals, f"{case.name}: {skip[case.name]}", SKIP)
                continue
            began = time.monotonic()
            status, output = execute(case.argv, case.env, args.timeout, cwd)
            if status is None:
                result = TIMEOUT
            else:
                result = CRASH if status < 0 else case.judge(status, output)
            record(args, totals, case.name, result, output, time.monotonic() - began)
    finish(totals)


def run_pytest(args, python, directory, targets, env):
    """Runs pytest tests, restarting after each crash or hang so that the rest still count."""
    totals = collections.Counter()
    here = os.path.dirname(os.path.abspath(__file__))
    with tempfile.TemporaryDirectory() as cwd:
        journal, seen = os.path.join(cwd, "journal"), 0
        open(journal, "w").close()
        env = {**env, "CLIENT_JOURNAL": journal, "CLIENT_ONLY": args.only or "",
               "CLIENT_TIMEOUT": str(args.timeout), "PYTHONDONTWRITEBYTECODE": "1",
               "PYTHONPATH": os.pathsep.join(filter(None, [here, os.environ.get("PYTHONPATH")]))}
        argv = [python, "-m", "pytest", "-q", "-s", "--tb=no", "-p", "no:cacheprovider",
                "-p", "no:faulthandler", "-p", "pytest_journal"]
        argv += [os.path.join(directory, target) for target in targets]
        while True:
            status, output = execute(argv, env, 24 * 3600, cwd)
            with open(journal) as f:
                lines = f.read().splitlines()
            running = None
            for line in lines[seen:]:
                event, name, seconds, why = line.split("\t")
                running = name if event == "start" else None
                if not running:
                    record(args, totals, name, event, why, float(seconds))
            seen = len(lines)
            if not running:
                break
            record(args, totals, running, TIMEOUT if status == -signal.SIGALRM else CRASH, output)
        if status not in (0, 1, 5):  # died while collecting, or at exit
            record(args, totals, "(outside any test)", CRASH if (status or 0) < 0 else FAIL, output)
    finish(totals)


if __name__ == "__main__":
    print_platforms()
