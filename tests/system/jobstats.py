"""Jobstats summaries for the tests."""

import base64
import gzip
import json


def packed(text):
    return "JS1:" + base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def summary(*nodes):
    """Each argument is one node's utilisation per GPU, or None for a node that reports none."""
    return packed(
        json.dumps(
            {
                "gpus": 1,
                "nodes": {
                    f"n{n}.example": {"cpus": 4}
                    if values is None
                    else {"gpu_utilization": dict(enumerate(values))}
                    for n, values in enumerate(nodes)
                },
            }
        )
    )
