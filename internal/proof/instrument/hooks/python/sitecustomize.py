"""Python loads this into every process of a test command. It records the lines of the changed files that run.

It uses the interpreter's own monitoring, so the project needs no coverage package.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
OUT = os.path.join(os.path.dirname(HERE), "out")


def mark(name):
    open(os.path.join(OUT, name), "w").close()


def watch(files):
    # Each line is written at once, because a forked worker ends without running exit handlers.
    out = os.open(os.path.join(OUT, "python-%d.hits" % os.getpid()), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    write, realpath = os.write, os.path.realpath
    wanted, seen = {}, set()

    def path_of(name):
        if name not in wanted:
            wanted[name] = None
            try:
                if realpath(name) in files:
                    wanted[name] = realpath(name)
            except Exception:  # A test may have replaced what realpath calls.
                pass
        return wanted[name]

    def record(name, line):
        path = path_of(name)
        if path and (path, line) not in seen:
            seen.add((path, line))
            try:
                write(out, ("SF:%s\nDA:%d,1\n" % (path, line)).encode("utf-8", "replace"))
            except OSError:
                pass

    if hasattr(sys, "monitoring"):
        monitor(record)
    else:
        trace(path_of, record)
    mark("python.watched")


def monitor(record):
    monitoring, tool = sys.monitoring, 4  # an id that no well-known tool uses

    def on_line(code, line):
        record(code.co_filename, line)
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "remit")
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    monitoring.set_events(tool, monitoring.events.LINE)


def trace(path_of, record):
    import atexit
    import threading

    def on_line(frame, event, argument):
        if event == "line":
            record(frame.f_code.co_filename, frame.f_lineno)
        return on_line

    def on_call(frame, event, argument):
        return on_line if path_of(frame.f_code.co_filename) else None

    def check():
        if sys.gettrace() is not on_call or "coverage.collector" in sys.modules:
            mark("python.displaced")

    atexit.register(check)
    threading.settrace(on_call)
    sys.settrace(on_call)


def prefer_copy(original, copy):
    """Point editable installs at the copy of the workspace."""
    original = os.path.realpath(original)

    def moved(path):
        real = os.path.realpath(path)
        there = copy + real[len(original) :]
        inside = (real + os.sep).startswith(original + os.sep)
        return there if inside and (os.path.isdir(there) or os.path.isfile(there + ".py")) else path

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools maps each package to its folder
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})


def load_hidden():
    """Run the sitecustomize module that this one hides, if there is one."""
    from importlib import machinery, util

    spec = machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if os.path.abspath(entry) != HERE])
    if spec:
        spec.loader.exec_module(util.module_from_spec(spec))


def main():
    import json

    with open(os.path.join(os.path.dirname(HERE), "request.json"), encoding="utf-8") as file:
        request = json.load(file)
    if request["copyOf"]:
        prefer_copy(request["copyOf"], request["root"])
    if request["cover"]:
        watch(set(request["cover"]))


try:
    main()
except Exception:  # A fault in measuring must not fail the tests. The files are then reported as not measured.
    pass
load_hidden()
