openapi: 3.1.0
info:
  title: Tool Gateway
  version: "1"
  summary: One service between LLM agents and their tools.
  description: |
    Register each tool once. List the tools in your provider's format, and post the model's tool
    calls as they came. The gateway checks them, runs them, records them and answers in the same format.

    What the **model** should read (an unknown tool, invalid input, a failure, a timeout, a denial) is a
    200 with `status: error`. What the **program** should handle is a 4xx or 5xx with RFC 9457 problem
    details. Beyond the statuses listed, an unknown path is 404, a method that a path lacks is 405, and
    a fault in the gateway itself is 500.

    Each operation's `x-roles` lists the roles that may use it.
servers:
  - url: /
    description: The gateway that serves this document.
security:
  - bearer: []
tags:
  - { name: calls, description: "Run tools, and read and decide their calls." }
  - { name: tools, description: Register and list tools. }
  - { name: toolsets, description: Named groups of tools. }
  - { name: sources, description: Many tools from one place. }
  - { name: hooks, description: Tools that run before or after other tools. }
  - { name: files, description: The workspace of each conversation. }
  - { name: access, description: "Keys, secrets and the audit trail." }
  - { name: mcp, description: The same tools over the Model Context Protocol. }
  - { name: operation, description: "Health, metrics and static pages." }

paths:
  /v1/invoke:
    post:
      operationId: invokeTool
      tags: [calls]
      summary: Run one tool call
      x-roles: [admin, agent]
      description: |
        Blocks until the result is recorded. A call is run at most once if it has an identity: an
        `Idempotency-Key`, or a `toolUseId` that a provider makes unique. Reusing an identity with
        another tool, input or context is 409.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Conversation"
        - $ref: "#/components/parameters/ContextHeader"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ToolUse" }
      responses:
        "200":
          description: The result for the model, whether the tool succeeded or not.
          headers:
            Gateway-Call-Id: { $ref: "#/components/headers/CallId" }
            Gateway-Outcome: { $ref: "#/components/headers/Outcome" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ToolResult" }
        "202":
          description: "With `Prefer: respond-async`, the call has not finished yet."
          headers:
            Gateway-Call-Id: { $ref: "#/components/headers/CallId" }
            Gateway-Outcome: { $ref: "#/components/headers/Outcome" }
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Call" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/turns:
    post:
      operationId: runTurn
      tags: [calls]
      summary: Run every tool call in a model's response
      x-roles: [admin, agent]
      description: |
        A turn is admitted or refused whole, before anything runs. Neighbouring `readOnly` calls run
        together, and a call with side effects waits for those before it. In a turn that was cut off,
        nothing runs and every call gets an error result.

        With `Accept: application/x-ndjson`, each result is sent as it arrives.
      parameters:
        - $ref: "#/components/parameters/TurnFormat"
        - name: parallel
          in: query
          description: Run all the calls together, even those with side effects.
          schema: { type: boolean, default: false }
        - name: skip
          in: query
          description: The client's own tools, separated by commas. Their calls come back under `unhandled`.
          schema: { type: string }
          example: ask_user,open_tab
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Conversation"
        - $ref: "#/components/parameters/ContextHeader"
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              description: The model's whole response, or just its message, as the provider's SDK serialises it.
              type: [object, array]
              x-go-type: json.RawMessage
            example:
              role: assistant
              content:
                - { type: tool_use, id: toolu_01A09q90qw90lq917835lq9x, name: calc, input: { expression: 6*7 } }
      responses:
        "200":
          description: Every call has a result.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Turn" }
            application/x-ndjson:
              schema:
                description: "One line: a result for each call as it finishes, and last the whole turn or a problem."
                oneOf:
                  - $ref: "#/components/schemas/TurnResult"
                  - $ref: "#/components/schemas/Turn"
                  - $ref: "#/components/schemas/TurnProblem"
        "202": { $ref: "#/components/responses/TurnUnfinished" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: getTurn
      tags: [calls]
      summary: Collect the results of a turn that answered 202
      x-roles: [admin, agent]
      description: The `Location` of an unfinished turn points here.
      parameters:
        - $ref: "#/components/parameters/TurnFormat"
        - name: call
          in: query
          required: true
          description: The `callId` of each call, in the turn's order.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/Wait"
      responses:
        "200":
          description: Every call has a result.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Turn" }
        "202": { $ref: "#/components/responses/TurnUnfinished" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/calls:
    get:
      operationId: listCalls
      tags: [calls]
      summary: List calls, newest first
      x-roles: [admin, agent, approver]
      description: Refused calls are listed too. An agent sees only its own caller's calls.
      parameters:
        - { name: tool, in: query, description: Only calls of this tool., schema: { type: string } }
        - { name: outcome, in: query, description: Only calls with this outcome., schema: { $ref: "#/components/schemas/Outcome" } }
        - { name: caller, in: query, description: Only this caller's calls., schema: { type: string } }
        - { name: conversation, in: query, description: Only calls in this conversation., schema: { type: string } }
        - { name: toolUseId, in: query, description: Only calls to which the model gave this id., schema: { type: string } }
        - { name: parent, in: query, description: "Only the children of this call, such as its hooks.", schema: { type: string } }
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CallList" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/calls/{id}:
    parameters:
      - $ref: "#/components/parameters/CallId"
    get:
      operationId: getCall
      tags: [calls]
      summary: Read the record of a call
      x-roles: [admin, agent, approver]
      description: To an agent, another caller's call does not exist.
      parameters:
        - $ref: "#/components/parameters/Wait"
      responses:
        "200":
          description: The call as it stands, finished or not.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Call" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/calls/{id}/approve:
    parameters:
      - $ref: "#/components/parameters/CallId"
    post:
      operationId: approveCall
      tags: [calls]
      summary: Let a call that awaits approval run
      x-roles: [admin, approver]
      description: What runs is the input and version in the record. The call's own caller gets 403, and a call that is not waiting gives 409.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Decision" }
      responses:
        "200":
          description: The call, now approved.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Call" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/calls/{id}/deny:
    parameters:
      - $ref: "#/components/parameters/CallId"
    post:
      operationId: denyCall
      tags: [calls]
      summary: Refuse a call that awaits approval
      x-roles: [admin, approver]
      description: The model reads the reason. The call's own caller gets 403, and a call that is not waiting gives 409.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Decision" }
      responses:
        "200":
          description: The call, now denied.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Call" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/calls/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/CallId"
    post:
      operationId: cancelCall
      tags: [calls]
      summary: Cancel a call that has not started
      x-roles: [admin, agent]
      description: An agent may cancel only its own calls. A call that can no longer be canceled gives 409.
      responses:
        "200":
          description: The call.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Call" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/tools:
    get:
      operationId: listTools
      tags: [tools]
      summary: List or search the tools that the key may call
      x-roles: [admin, agent]
      description: |
        With `format`, `tools` is exactly the provider's `tools` value. Without it, each entry is a
        `Tool`, always with its description and `inputSchema`; an agent is not shown what runs it.
      parameters:
        - name: format
          in: query
          description: The provider whose shape and rules the listing follows.
          schema: { $ref: "#/components/schemas/ListFormat" }
        - name: strict
          in: query
          description: Use the provider's strict mode for each tool that fits it. A format without one gives 400.
          schema: { type: boolean, default: false }
        - { name: toolset, in: query, description: Only the tools of this toolset., schema: { type: string } }
        - { name: name, in: query, description: "Only the tool of this name, if there is one. It outranks `q`.", schema: { type: string } }
        - name: q
          in: query
          description: Rank the tools by how well their names, descriptions and parameters match these words.
          schema: { type: string }
        - name: limit
          in: query
          description: With `q`, the most tools to return.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 20 }
        - name: If-None-Match
          in: header
          description: The `ETag` of a listing that the client already has.
          schema: { type: string }
      responses:
        "200":
          description: The listing.
          headers:
            ETag: { description: Changes whenever the listing does., schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ToolList" }
        "304":
          description: The listing has not changed.
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: createTool
      tags: [tools]
      summary: Register a tool
      x-roles: [admin]
      description: The tool can be called at once. A name that is taken gives 409, and a program outside every `--allow-command` path gives 403.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Tool" }
            examples:
              webhook:
                summary: An HTTP request
                value:
                  name: order_status
                  description: Look up one order.
                  parameters:
                    id: { type: integer }
                  readOnly: true
                  webhook:
                    method: GET
                    url: "https://shop.example/orders/{{id}}"
                    headers: { Authorization: "Bearer {{secret.shop}}" }
              command:
                summary: A program, run without a shell
                value:
                  name: deploy_site
                  description: Publish the site to one environment.
                  parameters:
                    target: { type: string, enum: [staging, live] }
                    note: { type: string, required: false }
                    verbose: { type: boolean, required: false }
                  command: [./scripts/deploy.sh, "{{target}}", [--note, "{{note}}"], { if: verbose, args: [-v] }]
                  timeout: 2m
              bound:
                summary: Another tool, with an argument fixed
                value: { name: deploy_staging, tool: deploy_site, bind: { target: staging } }
      responses:
        "201": { $ref: "#/components/responses/ToolCreated" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/tools/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getTool
      tags: [tools]
      summary: Read a tool
      x-roles: [admin, agent]
      description: An agent gets only the name, description, schemas, `readOnly`, `idempotent` and `version`, and 404 outside its toolsets.
      responses:
        "200": { $ref: "#/components/responses/CurrentTool" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: putTool
      tags: [tools]
      summary: Register or replace a tool
      x-roles: [admin]
      description: |
        The body may leave out `name`. A spec identical to the stored one makes no new version. Calls in
        flight finish on the version they started with. A tool that belongs to a file or a source gives 409.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Tool" }
      responses:
        "200": { $ref: "#/components/responses/CurrentTool" }
        "201": { $ref: "#/components/responses/ToolCreated" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/PreconditionFailed" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteTool
      tags: [tools]
      summary: Remove a tool
      x-roles: [admin]
      description: Its versions and calls are kept. A tool that another one uses, or that belongs to a file or a source, gives 409.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/Force"
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/PreconditionFailed" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/tools/{name}/versions:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: listToolVersions
      tags: [tools]
      summary: List a tool's versions, newest first
      x-roles: [admin]
      responses:
        "200":
          description: Every change to the tool, deletions included.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ToolVersionList" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/tools/{name}/rollback:
    parameters:
      - $ref: "#/components/parameters/Name"
    post:
      operationId: rollbackTool
      tags: [tools]
      summary: Restore an earlier version of a tool
      x-roles: [admin]
      description: The earlier spec is stored as a new version.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Rollback" }
      responses:
        "200": { $ref: "#/components/responses/CurrentTool" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/toolsets:
    get:
      operationId: listToolsets
      tags: [toolsets]
      summary: List toolsets
      x-roles: [admin]
      responses:
        "200":
          description: Every toolset.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ToolsetList" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/toolsets/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getToolset
      tags: [toolsets]
      summary: Read a toolset
      x-roles: [admin]
      responses:
        "200":
          description: The toolset.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Toolset" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: putToolset
      tags: [toolsets]
      summary: Add or replace a toolset
      x-roles: [admin]
      description: A key's `toolsets` and a listing's `toolset` refer to it by name.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Toolset" }
      responses:
        "200":
          description: The toolset, replaced.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Toolset" }
        "201":
          description: The new toolset.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Toolset" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteToolset
      tags: [toolsets]
      summary: Remove a toolset
      x-roles: [admin]
      description: One that belongs to a file or a source gives 409.
      parameters:
        - $ref: "#/components/parameters/Force"
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/sources:
    get:
      operationId: listSources
      tags: [sources]
      summary: List sources
      x-roles: [admin]
      responses:
        "200":
          description: Every source.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SourceList" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/sources/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getSource
      tags: [sources]
      summary: Read a source
      x-roles: [admin]
      responses:
        "200":
          description: The source.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Source" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: putSource
      tags: [sources]
      summary: Add or replace a source
      x-roles: [admin]
      description: Its tools are discovered and stored, and form a toolset of the same name. A source that cannot be reached or parsed is 422, and its earlier tools stay.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Source" }
      responses:
        "200":
          description: The source, replaced.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Source" }
        "201":
          description: The new source.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Source" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteSource
      tags: [sources]
      summary: Remove a source
      x-roles: [admin]
      description: Its tools go with it. One that belongs to a file, or whose tools are in use, gives 409.
      parameters:
        - $ref: "#/components/parameters/Force"
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/sources/{name}/refresh:
    parameters:
      - $ref: "#/components/parameters/Name"
    post:
      operationId: refreshSource
      tags: [sources]
      summary: Discover a source's tools again
      x-roles: [admin]
      description: A source that cannot be reached or parsed is 422, and its earlier tools stay.
      responses:
        "200":
          description: The source, with its tools as they now are.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Source" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/hooks:
    get:
      operationId: listHooks
      tags: [hooks]
      summary: List hooks
      x-roles: [admin]
      responses:
        "200":
          description: Every hook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HookList" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/hooks/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getHook
      tags: [hooks]
      summary: Read a hook
      x-roles: [admin]
      responses:
        "200":
          description: The hook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Hook" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: putHook
      tags: [hooks]
      summary: Add or replace a hook
      x-roles: [admin]
      description: It applies from the next call on.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Hook" }
      responses:
        "200":
          description: The hook, replaced.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Hook" }
        "201":
          description: The new hook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Hook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteHook
      tags: [hooks]
      summary: Remove a hook
      x-roles: [admin]
      description: One that belongs to a file gives 409.
      parameters:
        - $ref: "#/components/parameters/Force"
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/conversations/{id}/files:
    parameters:
      - $ref: "#/components/parameters/ConversationId"
      - $ref: "#/components/parameters/Owner"
    get:
      operationId: listFiles
      tags: [files]
      summary: List the files of a conversation
      x-roles: [admin, agent]
      responses:
        "200":
          description: The files. A conversation that has none gives an empty list.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FileList" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/conversations/{id}/files/{path}:
    parameters:
      - $ref: "#/components/parameters/ConversationId"
      - name: path
        in: path
        required: true
        description: The file's path, which may hold slashes.
        x-multi-segment: true
        schema: { type: string }
        example: reports/june.csv
      - $ref: "#/components/parameters/Owner"
    get:
      operationId: downloadFile
      tags: [files]
      summary: Download a file
      x-roles: [admin, agent]
      responses:
        "200":
          description: The file's bytes.
          content:
            "*/*": {}
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: uploadFile
      tags: [files]
      summary: Upload or replace a file
      x-roles: [admin, agent]
      description: A file that would take the workspace past its quota gives 413.
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: The stored file.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/File" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteFile
      tags: [files]
      summary: Remove a file
      x-roles: [admin, agent]
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/whoami:
    get:
      operationId: whoAmI
      tags: [access]
      summary: Say whom the key stands for
      x-roles: [admin, agent, approver, metrics]
      responses:
        "200":
          description: The key's caller and rights.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Identity" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/keys:
    get:
      operationId: listKeys
      tags: [access]
      summary: List keys
      x-roles: [admin]
      responses:
        "200":
          description: The keys, without their values.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/KeyList" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: createKey
      tags: [access]
      summary: Make a key
      x-roles: [admin]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/KeyRequest" }
      responses:
        "201":
          description: The key. Its value is shown only this once.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Key" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/keys/{id}:
    parameters:
      - { name: id, in: path, required: true, description: The key's id., schema: { type: string } }
    delete:
      operationId: revokeKey
      tags: [access]
      summary: Revoke a key
      x-roles: [admin]
      description: Every replica refuses the key within 5 seconds. Its caller's calls and workspaces stay.
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/secrets:
    get:
      operationId: listSecrets
      tags: [access]
      summary: List the names of secrets
      x-roles: [admin]
      responses:
        "200":
          description: The names. A value can never be read back.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SecretList" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/secrets/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
      - name: user
        in: query
        description: An end user. A value stored for one is used when a call's `context.user` names them.
        schema: { type: string }
    put:
      operationId: putSecret
      tags: [access]
      summary: Store a secret
      x-roles: [admin]
      description: The value is encrypted, and scrubbed from the results of the calls that use it.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SecretValue" }
      responses:
        "204": { description: Stored. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/InvalidSpec" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteSecret
      tags: [access]
      summary: Remove a secret
      x-roles: [admin]
      responses:
        "204": { description: Removed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/secret-key/rotate:
    post:
      operationId: rotateSecretKey
      tags: [access]
      summary: Encrypt every secret again under the current key
      x-roles: [admin]
      responses:
        "200":
          description: No secret needs an earlier key any more.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Rotation" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/audit:
    get:
      operationId: listChanges
      tags: [access]
      summary: List changes to the configuration, newest first
      x-roles: [admin]
      parameters:
        - { name: kind, in: query, description: Only changes to things of this kind., schema: { $ref: "#/components/schemas/ChangeKind" } }
        - { name: name, in: query, description: Only changes to things of this name., schema: { type: string } }
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ChangeList" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/stats:
    get:
      operationId: getStats
      tags: [operation]
      summary: Summarise recent calls across all replicas
      x-roles: [admin, metrics]
      parameters:
        - name: window
          in: query
          description: How far back to look, as a duration from 1m to 8760h.
          schema: { type: string, default: 1h }
      responses:
        "200":
          description: Calls, errors and latency over time.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Stats" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /mcp:
    get:
      operationId: watchMcpTools
      tags: [mcp]
      summary: Hear of changes to the tools that the key may call
      x-roles: [admin, agent]
      description: For MCP revisions before 2026-07-28. Without `text/event-stream` in `Accept`, the answer is 405.
      responses:
        "200":
          description: A stream of `notifications/tools/list_changed`.
          content:
            text/event-stream: {}
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }
        4XX: { $ref: "#/components/responses/McpRefusal" }
    post:
      operationId: sendMcpMessage
      tags: [mcp]
      summary: Speak MCP, with every tool that the key may call
      x-roles: [admin, agent]
      description: Stateless streamable HTTP. Calls take the same pipeline, and leave the same records, as over REST.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Conversation"
        - $ref: "#/components/parameters/ContextHeader"
      requestBody: { $ref: "#/components/requestBodies/McpMessage" }
      responses:
        "200": { $ref: "#/components/responses/McpAnswer" }
        "202": { description: The notification was accepted. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
        4XX: { $ref: "#/components/responses/McpRefusal" }

  /mcp/{toolset}:
    parameters:
      - { name: toolset, in: path, required: true, description: The toolset's name., schema: { type: string } }
    get:
      operationId: watchMcpToolset
      tags: [mcp]
      summary: Hear of changes to the tools of one toolset
      x-roles: [admin, agent]
      description: For MCP revisions before 2026-07-28. Without `text/event-stream` in `Accept`, the answer is 405.
      responses:
        "200":
          description: A stream of `notifications/tools/list_changed`.
          content:
            text/event-stream: {}
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }
        4XX: { $ref: "#/components/responses/McpRefusal" }
    post:
      operationId: sendMcpToolsetMessage
      tags: [mcp]
      summary: Speak MCP, with the tools of one toolset
      x-roles: [admin, agent]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Conversation"
        - $ref: "#/components/parameters/ContextHeader"
      requestBody: { $ref: "#/components/requestBodies/McpMessage" }
      responses:
        "200": { $ref: "#/components/responses/McpAnswer" }
        "202": { description: The notification was accepted. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "503": { $ref: "#/components/responses/Unavailable" }
        4XX: { $ref: "#/components/responses/McpRefusal" }

  /.well-known/oauth-protected-resource:
    get:
      operationId: getProtectedResource
      tags: [mcp]
      summary: Tell MCP clients where to get a token
      security: []
      x-roles: [admin, agent, approver, metrics]
      description: RFC 9728 metadata. It is 404 unless an OIDC issuer is configured.
      responses:
        "200":
          description: The metadata.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ProtectedResource" }
        "404": { $ref: "#/components/responses/NotFound" }

  /.well-known/oauth-protected-resource/{path}:
    parameters:
      - name: path
        in: path
        required: true
        description: The resource's own path, which may hold slashes.
        x-multi-segment: true
        schema: { type: string }
        example: mcp
    get:
      operationId: getProtectedResourceAt
      tags: [mcp]
      summary: Tell MCP clients where to get a token for one endpoint
      security: []
      x-roles: [admin, agent, approver, metrics]
      responses:
        "200":
          description: The metadata.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ProtectedResource" }
        "404": { $ref: "#/components/responses/NotFound" }

  /metrics:
    get:
      operationId: getMetrics
      tags: [operation]
      summary: Read this replica's Prometheus metrics
      x-roles: [admin, metrics]
      responses:
        "200":
          description: The metrics, in the format that `Accept` asks for.
          content:
            text/plain:
              schema: { type: string }
              example: |
                gateway_tool_calls_total{outcome="success",tool="calc"} 3
            "*/*": {}
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /healthz:
    get:
      operationId: checkHealth
      tags: [operation]
      summary: Check that the process is alive
      security: []
      x-roles: [admin, agent, approver, metrics]
      responses:
        "200": { $ref: "#/components/responses/Well" }

  /readyz:
    get:
      operationId: checkReady
      tags: [operation]
      summary: Check that this replica can take calls
      security: []
      x-roles: [admin, agent, approver, metrics]
      description: It fails while the replica drains, or has lost touch with Postgres.
      responses:
        "200": { $ref: "#/components/responses/Well" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /openapi.yaml:
    get:
      operationId: getOpenApi
      tags: [operation]
      summary: Read this document
      security: []
      x-roles: [admin, agent, approver, metrics]
      responses:
        "200":
          description: This document.
          content:
            application/yaml: {}

  /openapi.json:
    get:
      operationId: getOpenApiJson
      tags: [operation]
      summary: Read this document as JSON
      security: []
      x-roles: [admin, agent, approver, metrics]
      responses:
        "200":
          description: This document.
          content:
            application/json:
              schema: { type: object, x-go-type: json.RawMessage }

  /tools.schema.json:
    get:
      operationId: getToolsFileSchema
      tags: [operation]
      summary: Read the JSON Schema of a tools file, for editors
      security: []
      x-roles: [admin, agent, approver, metrics]
      responses:
        "200":
          description: "`ToolsFile`, as a schema that stands alone."
          content:
            application/json:
              schema: { type: object, x-go-type: json.RawMessage }

  /ui:
    get:
      operationId: getConsole
      tags: [operation]
      summary: Open the console
      security: []
      x-roles: [admin, agent, approver, metrics]
      description: Its static files lie under `/ui/`. It asks for a key, and then uses only this API.
      responses:
        "302": { description: A redirect to `/ui/`. }

  /:
    get:
      operationId: getHome
      tags: [operation]
      summary: Go to the console
      security: []
      x-roles: [admin, agent, approver, metrics]
      responses:
        "302": { description: A redirect to `/ui/`. }

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: The admin key, a key from `POST /v1/keys`, or a JWT from the configured OIDC issuer.

  parameters:
    Name:
      name: name
      in: path
      required: true
      description: Its name.
      schema: { type: string }
    CallId:
      name: id
      in: path
      required: true
      description: The id of the call's record, as in `Gateway-Call-Id`.
      schema: { type: string }
    ConversationId:
      name: id
      in: path
      required: true
      description: The conversation, as in `Gateway-Conversation`.
      schema: { type: string }
    Owner:
      name: caller
      in: query
      description: For an admin, the caller whose conversation it is. By default it is the key's own.
      schema: { type: string }
    TurnFormat:
      name: format
      in: query
      required: true
      description: The provider whose model made the calls.
      schema: { $ref: "#/components/schemas/Format" }
    Wait:
      name: wait
      in: query
      description: How long to wait for a result, in seconds or as a duration, up to an hour.
      schema: { type: string }
      example: 30s
    PageSize:
      name: limit
      in: query
      description: The most entries on one page.
      schema: { type: integer, minimum: 1, maximum: 1000, default: 50 }
    Cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: { type: string }
    Force:
      name: force
      in: query
      description: Remove it although it came from a tools file. This is for a file that is no longer loaded.
      schema: { type: boolean, default: false }
    IfMatch:
      name: If-Match
      in: header
      description: Act only if this is still the tool's `ETag`.
      schema: { type: string }
      example: '"3"'
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: Gives the call an identity within its caller. In a turn, the identity is the key plus the call's position.
      schema: { type: string }
    Conversation:
      name: Gateway-Conversation
      in: header
      description: Names a conversation, which is private to its caller and has a workspace.
      schema: { type: string }
    ContextHeader:
      name: Gateway-Context
      in: header
      description: A JSON object of facts that the model must not choose. The key's own `context` overrides it.
      schema: { type: string }
      example: '{"user":"u_314"}'
    Prefer:
      name: Prefer
      in: header
      description: "`respond-async` gives 202 for unfinished work, after `wait` seconds if that is given."
      schema: { type: string }
      example: respond-async, wait=5

  headers:
    CallId:
      description: The id of the call's record.
      required: true
      schema: { type: string }
    Outcome:
      description: How the call ended, or where it stands.
      required: true
      schema: { $ref: "#/components/schemas/Outcome" }
    Replayed:
      description: Whether this is the stored result of an earlier request. Absent if the call has no identity.
      schema: { type: string, enum: ["true", "false"] }
    Location:
      description: Where to read it.
      required: true
      schema: { type: string }
    Version:
      description: The tool's version, in quotes.
      required: true
      schema: { type: string, pattern: '^"[0-9]+"$' }
    RetryAfter:
      description: Seconds to wait before trying again.
      required: true
      schema: { type: string, pattern: "^[0-9]+$" }

  requestBodies:
    McpMessage:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/JsonRpc" }

  responses:
    CurrentTool:
      description: The tool as it now stands.
      headers:
        ETag: { $ref: "#/components/headers/Version" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Tool" }
    ToolCreated:
      description: The new tool.
      headers:
        ETag: { $ref: "#/components/headers/Version" }
        Location: { $ref: "#/components/headers/Location" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Tool" }
    TurnUnfinished:
      description: Some calls have not finished yet, so `messages` is empty.
      headers:
        Location: { $ref: "#/components/headers/Location" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Turn" }
    McpAnswer:
      description: The answer, alone or at the end of a stream of notifications.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/JsonRpc" }
        text/event-stream: {}
    McpRefusal:
      description: The request was refused, by the gateway or by the protocol's transport.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
        application/json:
          schema: { $ref: "#/components/schemas/JsonRpc" }
        text/plain: {}
    Well:
      description: All is well.
      content:
        text/plain:
          schema: { type: string }
    BadRequest:
      description: The request is malformed, or a query parameter or header is wrong.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Unauthorized:
      description: The key is missing, unknown, expired or revoked.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Forbidden:
      description: The key may not do this.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    NotFound:
      description: There is no such thing, or none that the key may see.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Conflict:
      description: The request conflicts with what is stored. Nothing has changed.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Gone:
      description: The call ran, and retention has since removed its result.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    PreconditionFailed:
      description: The tool's version is not the one in `If-Match`.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    TooLarge:
      description: The request passes a limit, which `detail` names.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    InvalidSpec:
      description: The spec is wrong, and `field` says where. Nothing has changed.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    TooManyRequests:
      description: The gateway or the key is at its limit. Nothing ran.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Unavailable:
      description: "The gateway is draining, or has lost touch with Postgres. With `callId`, that call may have run: retry under the same identity."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }

  schemas:
    Problem:
      description: Why a request was refused, as RFC 9457 problem details.
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string, description: "The cause, for a person to read." }
        field: { type: string, description: "The path to the key at fault, joined with dots." }
        callId: { type: string, description: "The call concerned, if it has a record or may have run." }
      examples:
        - { type: "about:blank", title: Unprocessable Entity, status: 422, detail: "webhook.url: {{order}} names no parameter", field: webhook.url }

    Format:
      description: A provider's wire format.
      type: string
      enum: [bedrock, anthropic, openai, openai-responses, gemini]
    ListFormat:
      description: A format in which tools can be listed.
      type: string
      enum: [bedrock, anthropic, openai, openai-responses, gemini, strands, mcp]
    Outcome:
      description: |
        How a call ended or, for the last three, where it stands. `unavailable` means that nothing was
        sent. After `timeout` or `interrupted` the tool may have taken effect.
      type: string
      enum: [success, tool_error, invalid_input, unknown_tool, denied, unavailable, timeout, interrupted, canceled, pending_approval, queued, running]
    Context:
      description: Facts that the model must not choose, such as the end user.
      type: object
      additionalProperties: { x-go-type: json.RawMessage }
    Warnings:
      description: What was loosened, skipped or passes a provider's limit.
      type: array
      items: { type: string }

    ToolUse:
      description: A model's request to run a tool. Other keys that a provider adds are ignored.
      type: object
      required: [name]
      properties:
        toolUseId: { type: string, description: "The model's id for the call, which the result repeats." }
        name: { type: string, description: The tool. }
        input:
          description: The arguments. Absent, `null` and `""` all mean `{}`.
          x-go-type: json.RawMessage
      examples:
        - { toolUseId: t1, name: calc, input: { expression: 6*7 } }
    ToolResult:
      description: What the model should read.
      type: object
      required: [toolUseId, status, content]
      properties:
        toolUseId: { type: string }
        status: { type: string, enum: [success, error] }
        content: { type: array, items: { $ref: "#/components/schemas/Content" } }
      examples:
        - { toolUseId: t1, status: success, content: [{ text: "42" }] }
    Content:
      description: One block of a result.
      type: object
      minProperties: 1
      maxProperties: 1
      properties:
        text: { type: string }
        json: { x-go-type: json.RawMessage }
        image: { $ref: "#/components/schemas/Media" }
        document: { $ref: "#/components/schemas/Media" }
        audio: { $ref: "#/components/schemas/Media" }
        resource: { $ref: "#/components/schemas/Resource" }
    Media:
      description: Binary content.
      type: object
      required: [format, source]
      properties:
        name: { type: string }
        format: { type: string, description: "A short name such as `png` or `pdf`, or else a whole media type." }
        source:
          type: object
          required: [bytes]
          properties:
            bytes: { type: string, format: byte }
    Resource:
      description: Content with an address. With neither `text` nor `blob` it is a link.
      type: object
      required: [uri]
      properties:
        uri: { type: string }
        name: { type: string }
        mimeType: { type: string }
        text: { type: string }
        blob: { type: string, format: byte }

    Turn:
      description: The answer to a model's response.
      type: object
      required: [messages, calls]
      properties:
        messages:
          description: What to append to the conversation, in the provider's format. Empty if the model called nothing.
          type: array
          items: { type: object, x-go-type: json.RawMessage }
        calls: { type: array, items: { $ref: "#/components/schemas/TurnCall" } }
        unhandled:
          description: The calls of the tools in `skip`, for the client to answer.
          type: array
          items: { $ref: "#/components/schemas/ToolUse" }
      examples:
        - messages:
            - role: user
              content:
                - { type: tool_result, tool_use_id: toolu_01A09q90qw90lq917835lq9x, content: [{ type: text, text: "42" }] }
          calls:
            - { id: toolu_01A09q90qw90lq917835lq9x, callId: 0194f3a2-7c1e-7b52-9d40-5e8a1c6f2b37, outcome: success }
    TurnCall:
      description: Where one call of a turn stands.
      type: object
      required: [id, callId, outcome]
      properties:
        id: { type: string, description: The provider's id for the call. }
        callId: { type: string, description: The id of its record. }
        outcome: { $ref: "#/components/schemas/Outcome" }
        replayed: { type: boolean, description: The result is the stored one of an earlier request. }
    TurnResult:
      description: One finished call of a streamed turn.
      type: object
      required: [index, id, callId, outcome, result]
      properties:
        index: { type: integer, description: "The call's position in the turn, from 0." }
        id: { type: string }
        callId: { type: string }
        outcome: { $ref: "#/components/schemas/Outcome" }
        replayed: { type: boolean }
        result: { $ref: "#/components/schemas/ToolResult" }
    TurnProblem:
      description: The last line of a streamed turn that could not be completed.
      type: object
      required: [problem]
      properties:
        problem: { $ref: "#/components/schemas/Problem" }

    Call:
      description: The record of one call.
      type: object
      required: [id, toolUseId, tool, caller, outcome, createdAt]
      properties:
        id: { type: string, format: uuid, x-go-type: string }
        toolUseId: { type: string, description: The model's id for the call. }
        tool: { type: string }
        version: { type: integer, description: The tool's version. Absent for an unknown tool. }
        caller: { type: string }
        conversation: { type: string }
        context: { $ref: "#/components/schemas/Context" }
        parent: { type: string, description: "For a hook or a notice to approvers, the call that it ran for." }
        via: { type: string, description: "The tool that the model named, such as `call_tool`, if that passed the call on." }
        input: { description: "The input as sent, if it was valid JSON.", x-go-type: json.RawMessage }
        rawInput: { type: string, description: "The input as sent, if it was not valid JSON." }
        effectiveInput:
          description: The input after repair, defaults and hooks, if that differs.
          x-go-type: json.RawMessage
        repairs: { type: array, items: { type: string }, description: What was repaired in the input. }
        outcome: { $ref: "#/components/schemas/Outcome" }
        result: { $ref: "#/components/schemas/ToolResult" }
        approval: { $ref: "#/components/schemas/Approval" }
        createdAt: { type: string, format: date-time }
        finishedAt: { type: string, format: date-time }
        durationMs: { type: number, format: double }
        purged: { type: boolean, description: Retention has removed the input and the result. }
      examples:
        - id: 0194f3a2-7c1e-7b52-9d40-5e8a1c6f2b37
          toolUseId: t1
          tool: calc
          version: 1
          caller: support-bot
          input: { expression: 6*7 }
          outcome: success
          result: { toolUseId: t1, status: success, content: [{ text: "42" }] }
          createdAt: "2026-05-04T09:30:00.120Z"
          finishedAt: "2026-05-04T09:30:00.122Z"
          durationMs: 2
    Approval:
      description: A call's need for approval, and the decision.
      type: object
      properties:
        reason: { type: string, description: Why approval is needed. }
        expiresAt: { type: string, format: date-time, description: When the call is denied if nobody has decided. }
        decision: { type: string, enum: [approved, denied] }
        decidedBy: { type: string }
        decidedAt: { type: string, format: date-time }
        note: { type: string, description: The reason that came with the decision. }
    CallList:
      type: object
      required: [calls]
      properties:
        calls: { type: array, items: { $ref: "#/components/schemas/Call" } }
        next: { type: string, description: The cursor of the next page. Absent on the last. }
        horizon:
          description: |
            For following the list. Ids sort in order of arrival, but a `readOnly` call may be stored only when it
            finishes, behind newer ones. Every call whose id sorts below this one is already stored.
          type: string
    Decision:
      type: object
      additionalProperties: false
      properties:
        reason: { type: string, description: "Kept in the record. After a denial, the model reads it." }
      examples:
        - { reason: Refunds above 500 need a ticket. }

    ToolsFile:
      description: A file for `--tools`. Every entry needs a `name`.
      type: object
      additionalProperties: false
      properties:
        defaults: { $ref: "#/components/schemas/Settings" }
        tools: { type: array, items: { $ref: "#/components/schemas/Tool" } }
        sources: { type: array, items: { $ref: "#/components/schemas/Source" } }
        toolsets: { type: array, items: { $ref: "#/components/schemas/Toolset" } }
        hooks: { type: array, items: { $ref: "#/components/schemas/Hook" } }
      examples:
        - defaults: { timeout: 30s }
          tools:
            - { name: arithmetic, builtin: calc }
          sources:
            - { name: wiki, mcp: { url: "https://wiki.example/mcp" } }
          toolsets:
            - { name: research, tools: [arithmetic, wiki_*] }

    Tool:
      description: |
        One tool. Exactly one of `webhook`, `command`, `builtin`, `mcp` and `tool` says what runs.
        Templates may hold `{{param}}`, `{{secret.NAME}}` and `{{context.NAME}}`.
      type: object
      additionalProperties: false
      properties:
        name:
          description: Names that differ only in `-` and `_` collide. It may be left out where the path gives it.
          type: string
          pattern: "^[A-Za-z_][A-Za-z0-9_-]{0,63}$"
        description: { type: string, description: What the model is told about the tool. }
        parameters:
          description: "Shorthand for `inputSchema`: a schema for each parameter, which is required unless it says `required: false`. Other properties are refused."
          type: object
          x-go-type: json.RawMessage
        inputSchema:
          description: "A JSON Schema for the input, bare or wrapped as `{json: …}`."
          type: object
          x-go-type: json.RawMessage
        outputSchema:
          description: A JSON Schema that successful results must satisfy.
          type: [object, boolean]
          x-go-type: json.RawMessage
        readOnly: { $ref: "#/components/schemas/ReadOnly" }
        idempotent: { $ref: "#/components/schemas/Idempotent" }
        approval: { $ref: "#/components/schemas/NeedsApproval" }
        timeout: { $ref: "#/components/schemas/Timeout" }
        errorWhen: { $ref: "#/components/schemas/ErrorWhen" }
        select: { $ref: "#/components/schemas/Select" }
        maxResultBytes: { $ref: "#/components/schemas/MaxResultBytes" }
        maxConcurrency: { $ref: "#/components/schemas/MaxConcurrency" }
        rateLimit: { $ref: "#/components/schemas/RateLimit" }
        protocol:
          description: With `toolUse`, a command or webhook gets the whole ToolUse and answers with a ToolResult.
          type: string
          enum: [toolUse]
        builtin: { type: string, description: "A tool built into the gateway, which brings its own description and schema." }
        webhook: { $ref: "#/components/schemas/Webhook" }
        mcp: { $ref: "#/components/schemas/McpTool" }
        command:
          description: The program and its arguments. No shell is involved.
          type: array
          minItems: 1
          items: { $ref: "#/components/schemas/Argument" }
        dir: { type: string, description: "Where the command runs. By default, where the gateway was started." }
        env: { $ref: "#/components/schemas/Environment" }
        stdin: { type: string, description: A template for the command's standard input. }
        okExitCodes: { type: array, items: { type: integer }, description: "The exit codes that mean success. By default, only 0." }
        sandbox: { $ref: "#/components/schemas/Sandbox" }
        tool: { type: string, description: "The tool to bind, whose settings this one inherits." }
        bind:
          description: Arguments of `tool` that are fixed. The model neither sees nor may send them.
          type: object
          additionalProperties: { x-go-type: json.RawMessage }
        version: { type: integer, readOnly: true, description: Counts the tool's changes. Ignored when sent. }
        origin: { type: string, readOnly: true, description: "What owns it: `api`, `builtin`, `file:PATH` or `source:NAME`. Ignored when sent." }
        warnings:
          description: After a write, what some provider's listing must loosen. Ignored when sent.
          type: array
          items: { type: string }
          readOnly: true
      examples:
        - name: create_ticket
          description: Open a support ticket.
          parameters:
            title: { type: string }
            priority: { type: integer, required: false, default: 3 }
          webhook: { url: "https://desk.example/tickets" }
    Settings:
      description: The keys that the tools of a file inherit.
      type: object
      additionalProperties: false
      properties:
        readOnly: { $ref: "#/components/schemas/ReadOnly" }
        idempotent: { $ref: "#/components/schemas/Idempotent" }
        approval: { $ref: "#/components/schemas/NeedsApproval" }
        timeout: { $ref: "#/components/schemas/Timeout" }
        errorWhen: { $ref: "#/components/schemas/ErrorWhen" }
        select: { $ref: "#/components/schemas/Select" }
        maxResultBytes: { $ref: "#/components/schemas/MaxResultBytes" }
        maxConcurrency: { $ref: "#/components/schemas/MaxConcurrency" }
        rateLimit: { $ref: "#/components/schemas/RateLimit" }
    ReadOnly:
      description: A call changes nothing. A tool that is neither this nor `idempotent` is assumed to have side effects.
      type: boolean
    Idempotent:
      description: Repeating a call changes nothing further.
      type: boolean
    NeedsApproval:
      description: Each call waits until an approver lets it run.
      type: boolean
    Timeout:
      description: How long a call may run.
      type: string
      pattern: '^(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+$'
      examples: [30s, 2m]
    ErrorWhen:
      description: A jq condition over a JSON result. If it holds, the result is an error.
      type: string
      examples: [.ok == false]
    Select:
      description: A jq program that picks from a JSON result what the model should see.
      type: string
      examples: [".items | map({id, title})"]
    MaxResultBytes:
      description: How much text the model is shown before the result becomes a preview.
      type: integer
      minimum: 0
    MaxConcurrency:
      description: The most calls that run at once on each replica. The rest wait.
      type: integer
      minimum: 0
    RateLimit:
      description: The most calls a second, minute or hour on each replica.
      type: string
      pattern: "^[0-9]+/[smh]$"
      examples: [10/s]
    Environment:
      description: Templates for a program's environment. Otherwise it gets only `PATH`, `HOME`, `TMPDIR`, `LANG` and `TZ`.
      type: object
      additionalProperties: { type: string }
    Argument:
      description: |
        One entry of a command: a template, a number, a boolean, a list that is dropped whole if a value
        in it is absent, or arguments that a parameter switches on.
      x-go-type: json.RawMessage
      anyOf:
        - type: [string, number, boolean]
        - type: array
          items: { $ref: "#/components/schemas/Argument" }
        - type: object
          additionalProperties: false
          required: [if, args]
          properties:
            if: { type: string, description: The parameter that switches them on. }
            args: { type: array, items: { $ref: "#/components/schemas/Argument" } }
    Sandbox:
      description: Narrows what a program may touch. Where the system cannot enforce it, the spec is refused.
      type: object
      additionalProperties: false
      properties:
        read: { type: array, items: { type: string }, description: Paths that it may read. }
        write: { type: array, items: { type: string }, description: Paths that it may read and write. }
        network: { type: boolean, description: Whether it may use the network. }
    Webhook:
      description: The HTTP request that runs a tool. Arguments that no template uses form the body, or the query for GET and DELETE.
      type: object
      additionalProperties: false
      required: [url]
      properties:
        method: { type: string, description: POST by default. }
        url: { type: string, description: "A template. Values cannot change its scheme, host or path depth." }
        query: { type: object, additionalProperties: { type: string }, description: Templates for query parameters. }
        headers: { type: object, additionalProperties: { type: string }, description: Templates for headers. }
        cookies: { type: object, additionalProperties: { type: string }, description: Templates for cookies. }
        body:
          description: A nested template, in which a placeholder that is a whole value keeps its type.
          x-go-type: json.RawMessage
        encoding: { type: string, enum: [json, form, text, none], description: How the body is written; `json` by default. }
        styles:
          description: How arrays and objects are written, by place and name, as in `path.id`, `query.tags`, `headers.X-Tags`, `cookies.ids` or `body.items`.
          type: object
          additionalProperties: { $ref: "#/components/schemas/Style" }
        oauth2: { $ref: "#/components/schemas/OAuth2" }
        signingSecret: { type: string, description: A template for the secret with which requests are signed as Standard Webhooks. }
    Style:
      description: One of OpenAPI's parameter styles, Swagger's tab-separated one, or `json` for a value sent as its JSON text.
      type: object
      additionalProperties: false
      required: [style]
      properties:
        style: { type: string, enum: [simple, label, matrix, form, spaceDelimited, pipeDelimited, tabDelimited, deepObject, json] }
        explode: { type: boolean, description: Write each item or property apart. }
    OAuth2:
      description: Obtains a bearer token by the client credentials grant.
      type: object
      additionalProperties: false
      required: [tokenUrl, clientId, clientSecret]
      properties:
        tokenUrl: { type: string }
        clientId: { type: string, description: A template. }
        clientSecret: { type: string, description: A template. }
        scopes: { type: array, items: { type: string } }
    McpTool:
      description: A tool of an MCP source.
      type: object
      additionalProperties: false
      required: [source, tool]
      properties:
        source: { type: string }
        tool: { type: string, description: Its name on the server. }
    ToolList:
      type: object
      required: [tools, warnings]
      properties:
        tools:
          description: The provider's `tools` value or, without `format`, a list of `Tool`.
          type: array
          items: { type: object, x-go-type: json.RawMessage }
        warnings: { $ref: "#/components/schemas/Warnings" }
      examples:
        - tools:
            - name: echo
              description: Repeat a message.
              input_schema: { type: object, properties: { message: { type: string } }, required: [message] }
          warnings: []
    ToolVersion:
      type: object
      required: [version, at, actor]
      properties:
        version: { type: integer }
        at: { type: string, format: date-time }
        actor: { type: string, description: Who made the change. }
        deleted: { type: boolean, description: "The change removed the tool, so there is no `spec`." }
        spec: { $ref: "#/components/schemas/Tool" }
    ToolVersionList:
      type: object
      required: [versions]
      properties:
        versions: { type: array, items: { $ref: "#/components/schemas/ToolVersion" } }
    Rollback:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: { type: integer, minimum: 1, description: The version to restore. }
      examples:
        - { version: 2 }

    Toolset:
      description: A named group of tools.
      type: object
      additionalProperties: false
      required: [tools]
      properties:
        name: { type: string, description: It may be left out where the path gives it. }
        tools: { type: array, items: { type: string }, description: Names and globs. }
        origin: { type: string, readOnly: true, description: "What owns it: `api`, `builtin`, `file:PATH` or `source:NAME`. Ignored when sent." }
      examples:
        - { tools: [crm_*, calc] }
    ToolsetList:
      type: object
      required: [toolsets]
      properties:
        toolsets: { type: array, items: { $ref: "#/components/schemas/Toolset" } }

    Source:
      description: Many tools from one place. Exactly one of `mcp`, `openapi` and `builtin` is set.
      type: object
      additionalProperties: false
      properties:
        name: { type: string, description: It may be left out where the path gives it. }
        mcp: { $ref: "#/components/schemas/McpServer" }
        openapi: { $ref: "#/components/schemas/OpenApiSource" }
        builtin: { type: string, description: "A group of tools built into the gateway, such as `workspace` or `search`." }
        headers: { type: object, additionalProperties: { type: string }, description: Templates for the headers of each request. }
        env: { $ref: "#/components/schemas/Environment" }
        oauth2: { $ref: "#/components/schemas/OAuth2" }
        sandbox: { $ref: "#/components/schemas/Sandbox" }
        prefix: { type: string, description: "Starts each tool's name. By default, the source's name and an underscore." }
        include: { type: array, items: { type: string }, description: "Globs for the tools to take, as the source spells their names." }
        exclude: { type: array, items: { type: string }, description: Globs for the tools to leave out. }
        overrides:
          description: Changes to single tools, by their names as the source spells them.
          type: object
          additionalProperties: { $ref: "#/components/schemas/Override" }
        origin: { type: string, readOnly: true, description: "What owns it: `api`, `builtin`, `file:PATH` or `source:NAME`. Ignored when sent." }
        tools: { type: array, items: { type: string }, readOnly: true, description: The names of its tools. Ignored when sent. }
        warnings: { type: array, items: { type: string }, readOnly: true, description: "What was skipped, and why. Ignored when sent." }
      examples:
        - mcp: { url: "https://wiki.example/mcp" }
          headers: { Authorization: "Bearer {{secret.wiki}}" }
          exclude: [delete_*]
        - openapi: { url: "https://crm.example/openapi.json" }
          overrides:
            refundOrder: { approval: true }
        - builtin: workspace
    McpServer:
      description: An MCP server, reached at `url` or started with `command`.
      type: object
      additionalProperties: false
      properties:
        url: { type: string, description: A streamable HTTP endpoint. }
        command: { type: array, items: { type: string }, description: A program that speaks MCP on its standard streams. }
        dir: { type: string, description: Where the command runs. }
        trustHints: { type: boolean, description: Believe the server's `readOnlyHint` and `idempotentHint`. }
    OpenApiSource:
      description: An OpenAPI 3 or Swagger 2 description, each of whose operations becomes a webhook tool.
      type: object
      additionalProperties: false
      properties:
        url: { type: string, description: Where to fetch the description. }
        document:
          description: The description itself, or a string that holds its JSON or YAML. It is never sent back.
          type: [object, string]
          x-go-type: json.RawMessage
        baseUrl: { type: string, description: "Where the API is, in place of the description's own server." }
    Override:
      description: Changes to one tool of a source.
      type: object
      additionalProperties: false
      properties:
        name: { type: string, description: The name under which it is registered. }
        description: { type: string }
        readOnly: { $ref: "#/components/schemas/ReadOnly" }
        idempotent: { $ref: "#/components/schemas/Idempotent" }
        approval: { $ref: "#/components/schemas/NeedsApproval" }
        timeout: { $ref: "#/components/schemas/Timeout" }
        errorWhen: { $ref: "#/components/schemas/ErrorWhen" }
        select: { $ref: "#/components/schemas/Select" }
        maxResultBytes: { $ref: "#/components/schemas/MaxResultBytes" }
        maxConcurrency: { $ref: "#/components/schemas/MaxConcurrency" }
        rateLimit: { $ref: "#/components/schemas/RateLimit" }
    SourceList:
      type: object
      required: [sources]
      properties:
        sources: { type: array, items: { $ref: "#/components/schemas/Source" } }

    Hook:
      description: |
        Runs a tool before or after each matching call, as a child of that call. The tool answers
        `{"decision": "allow" | "deny" | "ask"}`, with an optional `reason`, `input` or `result`. A hook that fails denies.
      type: object
      additionalProperties: false
      required: [when, matcher, tool]
      properties:
        name: { type: string, description: It may be left out where the path gives it. }
        when: { type: string, enum: [preToolCall, postToolCall] }
        matcher: { type: string, description: A glob for the tools whose calls it sees. }
        tool: { type: string, description: The tool to run. }
        origin: { type: string, readOnly: true, description: "What owns it: `api`, `builtin`, `file:PATH` or `source:NAME`. Ignored when sent." }
      examples:
        - { when: preToolCall, matcher: refund_*, tool: check_refund }
    HookList:
      type: object
      required: [hooks]
      properties:
        hooks: { type: array, items: { $ref: "#/components/schemas/Hook" } }

    File:
      type: object
      required: [path, size, type, updatedAt]
      properties:
        path: { type: string }
        size: { type: integer, format: int64, description: In bytes. }
        type: { type: string, description: The media type. }
        updatedAt: { type: string, format: date-time }
      examples:
        - { path: reports/june.csv, size: 2048, type: text/csv, updatedAt: "2026-05-04T09:30:00Z" }
    FileList:
      type: object
      required: [files]
      properties:
        files: { type: array, items: { $ref: "#/components/schemas/File" } }

    Role:
      description: |
        An `admin` may do everything. An `agent` lists and calls its toolsets and reads its own calls.
        An `approver` reads calls and decides them. `metrics` reads metrics and statistics.
      type: string
      enum: [admin, agent, approver, metrics]
    Grants:
      description: Names of toolsets, or `*` for every tool. An agent with none has no tools.
      type: array
      items: { type: string }
    Identity:
      type: object
      required: [caller, role]
      properties:
        caller: { type: string, description: The admin key's caller is `admin`. }
        role: { $ref: "#/components/schemas/Role" }
        toolsets: { $ref: "#/components/schemas/Grants" }
      examples:
        - { caller: support-bot, role: agent, toolsets: [crm] }
    KeyRequest:
      description: What a new key may do. Its role is `agent` by default, and its `context` overrides a request's.
      type: object
      additionalProperties: false
      required: [caller]
      properties:
        caller: { type: string, description: "Who holds the key. Calls, retries and workspaces belong to this name, not to the key." }
        role: { $ref: "#/components/schemas/Role" }
        toolsets: { $ref: "#/components/schemas/Grants" }
        context: { $ref: "#/components/schemas/Context" }
        expiresAt: { type: string, format: date-time }
        rateLimit: { $ref: "#/components/schemas/RateLimit" }
      examples:
        - { caller: support-bot, toolsets: [crm], context: { tenant: north } }
    Key:
      type: object
      required: [id, caller, role, createdAt]
      properties:
        id: { type: string }
        key: { type: string, description: The bearer token. Present only when the key is made. }
        caller: { type: string, description: "Who holds the key. Calls, retries and workspaces belong to this name, not to the key." }
        role: { $ref: "#/components/schemas/Role" }
        toolsets: { $ref: "#/components/schemas/Grants" }
        context: { $ref: "#/components/schemas/Context" }
        expiresAt: { type: string, format: date-time }
        rateLimit: { $ref: "#/components/schemas/RateLimit" }
        createdAt: { type: string, format: date-time }
    KeyList:
      type: object
      required: [keys]
      properties:
        keys: { type: array, items: { $ref: "#/components/schemas/Key" } }
    Secret:
      type: object
      required: [name]
      properties:
        name: { type: string }
        user: { type: string, description: The end user whose value it is. }
    SecretList:
      type: object
      required: [secrets]
      properties:
        secrets: { type: array, items: { $ref: "#/components/schemas/Secret" } }
    SecretValue:
      type: object
      additionalProperties: false
      required: [value]
      properties:
        value: { type: string, writeOnly: true }
    Rotation:
      type: object
      required: [reencrypted]
      properties:
        reencrypted: { type: integer, description: How many secrets were encrypted again. }
    ChangeKind:
      type: string
      enum: [tool, source, toolset, hook, key, secret]
    Change:
      type: object
      required: [id, at, actor, kind, name, version, action]
      properties:
        id: { type: integer, format: int64 }
        at: { type: string, format: date-time }
        actor: { type: string, description: Who made the change. }
        kind: { $ref: "#/components/schemas/ChangeKind" }
        name: { type: string }
        version: { type: integer }
        action: { type: string, enum: [put, delete] }
      examples:
        - { id: 17, at: "2026-05-04T09:30:00Z", actor: admin, kind: tool, name: order_status, version: 2, action: put }
    ChangeList:
      type: object
      required: [changes]
      properties:
        changes: { type: array, items: { $ref: "#/components/schemas/Change" } }
        next: { type: string, description: The cursor of the next page. Absent on the last. }

    Stats:
      type: object
      required: [buckets, bucketSeconds, pendingApprovals]
      properties:
        buckets: { type: array, items: { $ref: "#/components/schemas/StatsBucket" } }
        bucketSeconds: { type: integer, description: How much time each bucket covers. }
        pendingApprovals: { type: integer, description: How many calls await approval now. }
        truncated: { type: boolean, description: "The window held too many calls, so only the newest were counted." }
    StatsBucket:
      type: object
      required: [start, calls, errors, p50Ms, p95Ms]
      properties:
        start: { type: string, format: date-time }
        calls: { type: integer }
        errors: { type: integer }
        p50Ms: { type: number, format: double }
        p95Ms: { type: number, format: double }

    JsonRpc:
      description: A JSON-RPC 2.0 message, as the Model Context Protocol defines it.
      type: [object, array]
      x-go-type: json.RawMessage
      examples:
        - { jsonrpc: "2.0", id: 1, method: tools/call, params: { name: calc, arguments: { expression: 6*7 } } }
    ProtectedResource:
      type: object
      required: [resource, authorization_servers]
      properties:
        resource: { type: string }
        authorization_servers: { type: array, items: { type: string } }
        bearer_methods_supported: { type: array, items: { type: string } }
