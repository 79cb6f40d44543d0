"""Runs the named benchmarks, or all. Exits 1 if a target is missed."""

import sys

from . import accounting, busy, controller, doors, files, forecast, live, sample, scale, top

BENCHMARKS = {
    "doors": doors.run,
    "controller": controller.run,
    "busy": busy.run,
    "page": busy.page,
    "forecast": forecast.run,
    "top": top.run,
    "plugin": controller.plugin,
    "history": files.history,
    "waste": files.waste,
    "script": files.script,
    "database": accounting.database,
    "export": accounting.export,
    "live": live.run,
    "sample": sample.run,
    "scale": scale.run,
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"the benchmarks are: {', '.join(BENCHMARKS)}")
    results = [met for name in sys.argv[1:] or BENCHMARKS for met in BENCHMARKS[name]()]
    sys.exit(0 if all(results) else 1)
