swagger: 2.0
info: { title: Pets, version: 1 }
host: pets.example
basePath: /api
schemes: [http, https]
parameters:
  csv: { name: csv, in: query, type: array, items: { type: integer } }
paths:
  /pets:
    get:
      operationId: find
      parameters:
        - $ref: "#/parameters/csv"
        - { name: multi, in: query, type: array, items: { type: integer }, collectionFormat: multi }
        - { name: tabs, in: query, type: array, items: { type: integer }, collectionFormat: tsv }
      responses:
        200: { description: Pets }
    post:
      operationId: add
      parameters:
        - { name: pet, in: body, required: true, schema: { $ref: "#/definitions/Pet" } }
  /pets/{id}:
    parameters:
      - { name: id, in: path, required: true, type: integer }
    post:
      operationId: tag
      parameters:
        - { name: tags, in: formData, required: true, type: array, items: { type: string } }
    put:
      operationId: photo
      parameters:
        - { name: file, in: formData, type: file }
definitions:
  Pet:
    type: object
    required: [name]
    properties:
      name: { type: string }
      mother: { $ref: "#/definitions/Pet" }
