openapi: 3.0.3
info: { title: Drive, version: 2026-01-01 }
x-text: &text { type: string }
paths:
  x-owner: storage
  /folders:
    get:
      parameters:
        - { name: ids, in: query, explode: false, schema: { type: array, items: { type: integer } } }
        - { name: filter, in: query, style: deepObject, schema: { type: object } }
        - { name: where, in: query, content: { application/json: { schema: { type: object } } } }
        - { name: "page[size]", in: query, schema: { type: integer } }
        - { name: sort, in: query, schema: { <<: *text, default: name } }
        - { name: secret.x, in: query, schema: *text }
        - { name: X-Key, in: header, required: true, schema: *text }
      responses:
        200: { $ref: "elsewhere.yaml#/Listing" }
    post:
      operationId: createFolder
      summary: Make one.
      description: Anywhere.
      requestBody: { $ref: "#/components/requestBodies/Folder" }
  /folders/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer } }
    patch:
      operationId: update
      parameters:
        - { name: id, in: query, schema: *text }
        - { name: id, in: header, schema: *text }
        - { name: id, in: cookie, schema: *text }
      requestBody:
        content:
          application/merge-patch+json:
            schema: { properties: { id: *text, private: { type: boolean, default: false } } }
    delete:
      operationId: update
  /share/{ids}:
    post:
      operationId: share
      parameters:
        - { name: ids, in: path, style: matrix, explode: true, schema: { type: array } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{ $ref: "#/components/schemas/Folder" }, { required: [id] }]
  /login:
    post:
      operationId: login
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { properties: { user: *text, tags: { type: array, items: *text } } }
            encoding: { tags: { style: pipeDelimited } }
  /render/{{kind}}/{{:
    put:
      operationId: render
      requestBody: { content: { text/markdown: {} } }
  /upload:
    post:
      operationId: upload
      requestBody: { content: { multipart/form-data: {} } }
  /broken:
    get:
      parameters: [{ name: a, in: query, schema: { items: { $ref: "elsewhere.yaml#/A" } } }]
    put:
      parameters: [{ name: a, in: query, schema: { $ref: "#/components/schemas/Missing" } }]
    post:
      parameters: [{ $ref: "#/components/parameters/Loop" }]
components:
  parameters:
    Loop: { $ref: "#/components/parameters/Loop" }
  requestBodies:
    Folder:
      required: true
      content:
        application/xml: {}
        application/json: { schema: { $ref: "#/components/schemas/Folder" } }
  schemas:
    Id: { type: integer, readOnly: true }
    User: { type: object, properties: { name: *text } }
    Unused: { type: string }
    Folder:
      type: object
      required: [id, name]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        name: { type: string, example: Taxes }
        note: { type: string, nullable: true }
        colour: { type: string, enum: [red, blue], nullable: true }
        owner: { nullable: true, allOf: [{ $ref: "#/components/schemas/User" }] }
        quota: { type: integer, minimum: 0, exclusiveMinimum: true, maximum: 12345678901234567891 }
        children: { type: array, items: { $ref: "#/components/schemas/Folder" } }
