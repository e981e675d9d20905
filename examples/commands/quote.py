#!/usr/bin/env python3
"""Price an order. An ordinary program, which knows nothing of the gateway."""

import argparse
import json
from decimal import Decimal

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--customer", required=True)
parser.add_argument("--copies", type=int, required=True)
parser.add_argument("--currency", required=True)
parser.add_argument("--discount", type=Decimal, default=0)
parser.add_argument("--express", action="store_true")
parser.add_argument("--address", type=json.loads, required=True)
parser.add_argument("prices", type=Decimal, nargs="+")
order = parser.parse_args()

total = sum(order.prices) * order.copies * (1 - order.discount) + (10 if order.express else 0)
print(f"{order.customer}, {order.address['city']}: {total:.2f} {order.currency}")
