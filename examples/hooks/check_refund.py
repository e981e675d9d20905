#!/usr/bin/env python3
"""A preToolCall hook: a refund above REFUND_LIMIT waits for a person's approval."""

import json
import os
import sys
from decimal import Decimal

use = json.load(sys.stdin.buffer, parse_float=Decimal)
event = use["input"]
amount, limit = event["input"]["amount"], Decimal(os.environ["REFUND_LIMIT"])

if amount > limit:
    verdict = {"decision": "ask", "reason": f"A refund of {amount} is above the limit of {limit}."}
else:
    verdict = {"decision": "allow"}

json.dump({"toolUseId": use["toolUseId"], "status": "success", "content": [{"json": verdict}]}, sys.stdout)
