"""Jobstats summaries for the tests."""

import base64
import gzip
import json


def packed(text):
    return "JS1:" + base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def summary(*nodes, used_gib=0, card_gib=0):
    """Each argument is one node's utilisation per GPU, or None for a node that reports none."""

    def node(values):
        if values is None:
            return {"cpus": 4}
        sizes = {"gpu_used_memory": used_gib, "gpu_total_memory": card_gib}
        return {
            "gpu_utilization": dict(enumerate(values)),
            **{
                key: dict.fromkeys(range(len(values)), int(gib * 2**30))
                for key, gib in sizes.items()
                if gib
            },
        }

    by_name = {f"n{n}.example": node(values) for n, values in enumerate(nodes)}
    return packed(json.dumps({"gpus": 1, "nodes": by_name}))


def unpacked(comment):
    assert comment.startswith("JS1:")
    return json.loads(gzip.decompress(base64.b64decode(comment[4:], validate=True)))
