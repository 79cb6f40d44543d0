"""The script that an admin would write for `waste`. Prints the total GPU-hours at zero."""

import base64
import collections
import csv
import gzip
import json
import sys


def main() -> None:
    sums: dict[str, list[float]] = collections.defaultdict(lambda: [0, 0, 0, 0])
    with open(sys.argv[1], newline="") as export:
        for row in csv.DictReader(export, delimiter="|"):
            tres = dict(item.split("=") for item in row["AllocTRES"].split(","))
            gpus, hours = int(tres.get("gres/gpu", 0)), int(row["ElapsedRaw"]) / 3600
            nodes = json.loads(gzip.decompress(base64.b64decode(row["AdminComment"][4:])))["nodes"]
            values = [
                v for node in nodes.values() for v in node.get("gpu_utilization", {}).values()
            ]
            user = sums[row["User"]]
            user[0] += 1
            user[1] += gpus * hours
            user[2] += values.count(0) * hours
            user[3] += (gpus - len(values)) * hours
    print(sum(user[2] for user in sums.values()))


if __name__ == "__main__":
    main()
