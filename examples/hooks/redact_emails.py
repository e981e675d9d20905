#!/usr/bin/env python3
"""A postToolCall hook: email addresses in text and JSON blocks never reach the model."""

import json
import re
import sys

EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


def redact(value):
    if isinstance(value, str):
        return EMAIL.sub("[email]", value)
    if isinstance(value, list):
        return [redact(item) for item in value]
    if isinstance(value, dict):
        return {redact(key): redact(item) for key, item in value.items()}
    return value


use = json.load(sys.stdin.buffer)
content = use["input"]["result"]["content"]
redacted = redact(content)

verdict = {"decision": "allow"}
if redacted != content:
    verdict["result"] = {"content": redacted}  # without a status, the call keeps its own

json.dump({"toolUseId": use["toolUseId"], "status": "success", "content": [{"json": verdict}]}, sys.stdout)
