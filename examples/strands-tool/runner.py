#!/usr/bin/env python3
"""Serve a Strands tool module through the gateway, unchanged.

    runner.py spec MODULE.py    print the tool's spec, for POST /v1/tools
    runner.py run MODULE.py     read a ToolUse from standard input and print the ToolResult
"""

import asyncio
import base64
import importlib.util
import inspect
import json
import os
import sys
from pathlib import Path


def load(path):
    sys.path.insert(0, str(path.parent))  # the module may import its neighbours
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe(module):
    command = [str(Path(__file__).resolve()), "run", module.__file__]
    return {**module.TOOL_SPEC, "protocol": "toolUse", "command": command}


def run(module):
    result = getattr(module, module.TOOL_SPEC["name"])(json.load(sys.stdin.buffer))
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def main():
    actions = {"spec": describe, "run": run}
    if len(sys.argv) != 3 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    # Standard output is for the answer alone, so what the module prints goes to standard error.
    with os.fdopen(os.dup(1), "w") as out:
        os.dup2(2, 1)
        answer = actions[sys.argv[1]](load(Path(sys.argv[2]).resolve()))
        # Images and documents hold bytes, which JSON carries as base64.
        json.dump(answer, out, default=lambda data: base64.b64encode(data).decode())


if __name__ == "__main__":
    main()
