paths:
  /v1/sections:
    post:
      operationId: readSections
      summary: Turn a document into one retrieval row for each section
      description: The reply is JSON, unless a field named format or the Accept header asks for zip. A generated client gets that from readSectionsAs.
      tags: [sections]
      requestBody: &document
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: {type: string, format: binary}
                engine: {type: string, description: "Reads the scanned pages. If it is left out and a model is configured, the model does."}
                lang: {type: string}
                quality: {type: string, enum: [fast, balanced, best]}
                dpi: {type: integer, minimum: 0}
                pages: {type: string, description: "The pages to use, from 0, as in 0,2-4."}
                password: {type: string, format: password}
                text_layer: {type: string, enum: [auto, "off"]}
                chunk_size: {$ref: "#/components/schemas/ChunkSize"}
      responses:
        "200":
          description: The rows, or a ZIP of them as sections.json with an image of each page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Sections"}
            application/zip:
              schema: {type: string, format: binary}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/sections/as/{format}:
    post:
      operationId: readSectionsAs
      summary: Turn a document into sections, and get them as a file
      tags: [sections]
      parameters:
        - {name: format, in: path, required: true, schema: {type: string, enum: [zip, json]}}
      requestBody: *document
      responses:
        "200": {$ref: "#/components/responses/ResultFile"}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  schemas:
    Sections:
      type: object
      description: Pages count from 1 here.
      additionalProperties: false
      required: [object, filename, num_pages, num_rows, summaries, page_memory_config, timers, rows]
      properties:
        object: {type: string, enum: [sections]}
        filename: {type: string}
        num_pages: {type: integer}
        num_rows: {type: integer}
        summaries: {type: boolean, description: False if no model is configured.}
        note: {type: string}
        unread_pages:
          type: array
          description: Pages whose text is missing or incomplete.
          items:
            type: object
            required: [page, why]
            properties: {page: {type: integer}, why: {type: string}}
        page_memory_config: {type: object, description: The settings in force.}
        timers: {type: object, additionalProperties: {type: number}, description: Seconds for each stage.}
        rows: {type: array, items: {$ref: "#/components/schemas/SectionRow"}}
    SectionRow:
      type: object
      additionalProperties: false
      required: [content, length, path, title, level, type, know_id, pages, page_nums, summary, keywords, entities, extra_metadata]
      properties:
        content: {type: string}
        length: {type: integer, description: "Of content, in code points."}
        path: {type: string, example: report.pdf/Results/Costs}
        title: {type: string}
        level: {type: integer, description: "Its depth, from 1; 0 for the text before the first heading."}
        type: {type: string, enum: [page]}
        know_id: {type: string, description: Follows from the path.}
        part: {type: integer, minimum: 1, description: "With chunk_size, which of its section’s rows it is."}
        pages: {type: array, items: {type: integer}}
        page_nums: {type: string, description: The same joined by commas.}
        summary: {type: string}
        keywords: {type: string, description: The entities' texts joined by semicolons.}
        entities:
          type: array
          items:
            type: object
            required: [text, type]
            properties: {text: {type: string}, type: {type: string}}
        connectto: {type: string, description: The path of the row that holds the text of its first page.}
        extra_metadata:
          type: object
          properties:
            page_images: {type: array, items: {type: string}, description: Names in the ZIP.}
