#!/usr/bin/env python3
"""Call echo and calc, round after round, while someone adds and removes calc.

Reads GATEWAY_URL and GATEWAY_KEY. The one argument is the pause between rounds, in seconds.
"""

import itertools
import json
import os
import sys
import time
import urllib.request
import uuid


def invoke(name, **arguments):
    use = {"toolUseId": str(uuid.uuid4()), "name": name, "input": arguments}
    request = urllib.request.Request(
        os.environ.get("GATEWAY_URL", "http://127.0.0.1:8080") + "/v1/invoke",
        data=json.dumps(use).encode(),
        headers={"Authorization": "Bearer " + os.environ["GATEWAY_KEY"], "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        result = json.load(response)
        # A missing tool is a result for the model to read, not an HTTP error.
        return result["content"][0]["text"] if result["status"] == "success" else response.headers["Gateway-Outcome"]


pause = float(sys.argv[1]) if len(sys.argv) > 1 else 1
for n in itertools.count(1):
    print(f"echo: {invoke('echo', message=f'round {n}')}, calc: {invoke('calc', expression=f'{n} * 2')}", flush=True)
    time.sleep(pause)
