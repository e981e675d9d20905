# gateway serve --tools tools.yaml
defaults: { timeout: 10s, readOnly: true }

tools:
  - name: quote_order
    description: Work out the price of an order.
    parameters:
      customer: { type: string, description: Who the quote is for. }
      prices:   { type: array, items: { type: number }, minItems: 1, description: The price of each item. }
      copies:   { type: integer, minimum: 1, required: false, default: 1 }
      discount: { type: number, minimum: 0, maximum: 1, required: false, description: "A fraction, such as 0.25." }
      currency: { type: string, enum: [EUR, USD], required: false, default: EUR }
      express:  { type: boolean, required: false, description: Deliver tomorrow for 10 more. }
      address:
        type: object
        properties: { city: { type: string }, country: { type: string } }
        required: [city]
    command:
      - ./quote.py
      - "--customer={{customer}}"
      - "--copies={{copies}}"             # absent, it gets its default
      - "--currency={{currency}}"
      - ["--discount", "{{discount}}"]    # absent, the pair is dropped
      - { if: express, args: [--express] }
      - ["--address", "{{address}}"]      # an object is one argument, as JSON
      - --
      - "{{prices}}"                      # an array is one argument for each item

  - name: count_matches
    description: Count the lines of a text that hold a phrase.
    parameters:
      text:   { type: string }
      phrase: { type: string }
    command: [grep, -c, -F, --, "{{phrase}}"]
    stdin: "{{text}}"
    okExitCodes: [0, 1]                   # grep exits with 1 when the count is 0

  - name: pause
    description: Wait for up to two seconds.
    parameters:
      seconds: { type: number, minimum: 0 }
    command: [sleep, "{{seconds}}"]
    timeout: 2s
