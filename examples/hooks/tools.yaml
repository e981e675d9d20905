# gateway serve --tools tools.yaml
tools:
  # Stand-ins for a shop's real tools.
  - name: refund
    description: Pay back part or all of an order.
    parameters:
      order:  { type: integer, minimum: 1 }
      amount: { type: number, exclusiveMinimum: 0 }
    command: [printf, "Refunded %s on order %s.", "{{amount}}", "{{order}}"]

  - name: customer_record
    description: Look up the customer.
    readOnly: true
    command: [cat, customer.json]

  # A hook's tool declares no input, and so gets the whole event.
  - name: check_refund
    description: Ask for approval of a large refund.
    readOnly: true
    protocol: toolUse
    command: [./check_refund.py]
    env: { REFUND_LIMIT: "100" }

  - name: redact_emails
    description: Hide email addresses in a result.
    readOnly: true
    protocol: toolUse
    command: [./redact_emails.py]

hooks:
  - { name: large_refunds, when: preToolCall, matcher: refund, tool: check_refund }
  - { name: private_emails, when: postToolCall, matcher: "customer_*", tool: redact_emails }

# An agent's key is given this toolset, which leaves out the hooks' tools.
toolsets:
  - { name: shop, tools: [refund, "customer_*"] }
