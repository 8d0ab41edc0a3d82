paths:
  /v1/ocr/schemas:
    get:
      operationId: listSchemas
      summary: List the schemas for structured extraction
      tags: [schemas]
      responses:
        "200":
          description: Sorted by name. A user's schema hides a built-in one of the same name.
          content:
            application/json:
              schema:
                title: SchemaList
                type: object
                required: [schemas]
                properties:
                  schemas:
                    type: array
                    items:
                      title: SchemaListing
                      type: object
                      required: [name, description, language, type, source]
                      properties:
                        name: {type: string}
                        description: {type: string}
                        language: {type: string}
                        type: {type: string}
                        source: {type: string, enum: [builtin, shared, user]}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: putSchema
      summary: Store a schema, in place of any with its name
      tags: [schemas]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ExtractionSchema"}}}
      responses: &stored
        "200":
          description: The schema as it is stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/ExtractionSchema"}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/ocr/schemas/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: getSchema
      summary: Get a schema
      description: An unknown name is a 400.
      tags: [schemas]
      responses: *stored
    delete:
      operationId: deleteSchema
      summary: Delete a user's schema
      tags: [schemas]
      responses:
        "200":
          description: It is gone.
          content:
            application/json:
              schema: {title: DeletedSchema, type: object, required: [deleted], properties: {deleted: {type: string}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  schemas:
    ExtractionSchema:
      type: object
      required: [name]
      properties:
        name: {type: string}
        description: {type: string}
        language: {type: string}
        type: {type: string, description: template or jsonschema.}
        prompt_hint: {type: string}
        schema: {type: object}
