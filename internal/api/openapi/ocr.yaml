paths:
  /v1/ocr:
    post:
      operationId: readDocument
      summary: Read one document
      description: >-
        The reply is JSON, unless a field named format or the Accept header asks for another form. A generated client gets
        those from readDocumentAs. With a JSON body, this is readDocumentAsMistral.
      tags: [ocr]
      requestBody: &document
        required: true
        content:
          multipart/form-data:
            schema:
              allOf:
                - {type: object, required: [file], properties: {file: {type: string, format: binary}}}
                - {$ref: "#/components/schemas/Fields"}
      responses:
        "200":
          description: The document, in the format asked for.
          headers: &summary
            X-OCR-Engine: {schema: {type: string}}
            X-OCR-Num-Pages: {schema: {type: integer}}
            X-OCR-Tally:
              description: A JSON object with ocr_pages, blank_pages, doubtful_pages, unread_pages, confidence and languages.
              schema: {type: string}
            X-OCR-Members: {description: "For a job, how many documents its file holds.", schema: {type: integer}}
            X-OCR-Unread-Pages:
              description: Pages that are not blank and gave no text, as in 0,2-4. Sent only if there are any.
              schema: {type: string}
            X-OCR-Repaired:
              description: What was wrong with a damaged file that could still be read.
              schema: {type: string}
            X-OCR-Doubtful-Pages:
              description: Pages with ink that their text does not account for. Sent only if there are any.
              schema: {type: string}
            X-OCR-No-Text-Pages:
              description: Pages that show a picture and no writing. Sent only if there are any.
              schema: {type: string}
            X-OCR-Degraded-Pages:
              description: Pages whose text should not be trusted. Sent only if there are any.
              schema: {type: string}
            X-OCR-Ignored-Fields:
              description: Fields that were sent and have no effect, such as misspelt ones, URL-encoded and with commas.
              schema: {type: string}
            X-OCR-PDFA: {description: "The PDF's conformance to PDF/A: 2b.", schema: {type: string}}
            X-OCR-PDFA-Dropped: {description: The kinds of things that PDF/A had no place for., schema: {type: string}}
            X-OCR-Rasterized-Pages: {description: Pages that conform to PDF/A only as pictures., schema: {type: string}}
            X-OCR-Removed-Pages: {description: Blank pages that the PDF lacks., schema: {type: string}}
          content:
            # A generator types an operation by its first media type.
            application/json: {schema: {$ref: "#/components/schemas/Document"}}
            <<: &files
              application/pdf: {schema: {type: string, format: binary}}
              text/plain: {schema: {type: string}}
              text/markdown: {schema: {type: string}}
              text/vnd.hocr+html: {schema: {type: string}}
              text/html: {schema: {type: string}}
              text/csv: {schema: {type: string}}
              application/vnd.quire.chunks+json: {schema: {$ref: "#/components/schemas/Chunks"}}
              application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
              application/alto+xml: {schema: {type: string}}
              application/x-ndjson:
                schema:
                  type: string
                  description: A record of type page for each page as it is read, then one of type summary or error.
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/ocr/as/{format}:
    post:
      operationId: readDocumentAs
      summary: Read one document, and get it as a file
      tags: [ocr]
      parameters:
        - {name: format, in: path, required: true, schema: {$ref: "#/components/schemas/Format"}}
      requestBody: *document
      responses:
        "200": {$ref: "#/components/responses/ResultFile"}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/ocr/batch:
    post:
      operationId: readBatch
      summary: Read several documents
      tags: [ocr]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              allOf:
                - {type: object, required: [files], properties: {files: {type: array, items: {type: string, format: binary}}}}
                - {$ref: "#/components/schemas/Fields"}
      responses:
        "200":
          description: A result for each file, in upload order, even if every file failed.
          content:
            application/json:
              schema:
                title: Batch
                type: object
                additionalProperties: false
                required: [num_files, num_ok, results]
                properties:
                  num_files: {type: integer}
                  num_ok: {type: integer}
                  results:
                    type: array
                    items: {$ref: "#/components/schemas/BatchResult"}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/ocr/engines:
    get:
      operationId: listEngines
      summary: List the engines, disabled ones too
      tags: [ocr]
      responses:
        "200":
          description: Engines by name, and then named configurations.
          content:
            application/json:
              schema:
                title: EngineList
                type: object
                required: [object, default, default_engine, data]
                properties:
                  object: {type: string, enum: [list]}
                  default: {type: string, description: The setting as written.}
                  default_engine: {type: string, description: "What serves as the default, or empty."}
                  data: {type: array, items: {$ref: "#/components/schemas/Engine"}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/ocr/languages:
    get:
      operationId: listLanguages
      summary: List the languages that this server can read
      tags: [ocr]
      parameters:
        - {name: engine, in: query, description: The default is the default engine., schema: {type: string}}
      responses:
        "200":
          description: Languages, by their English names.
          content:
            application/json:
              schema:
                title: LanguageList
                type: object
                required: [object, data]
                properties:
                  object: {type: string, enum: [list]}
                  data:
                    type: array
                    items:
                      title: Language
                      type: object
                      required: [id, name, native_name]
                      properties: {id: {type: string, description: A value for lang.}, name: {type: string}, native_name: {type: string}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  responses:
    Result:
      description: A job's document in the format asked for, or its sections.
      headers: *summary
      content:
        application/json:
          schema:
            title: JobResult
            oneOf:
              - {$ref: "#/components/schemas/Document"}
              - {$ref: "#/components/schemas/Sections"}
        <<: *files
        application/zip: {schema: {type: string, format: binary}}
    ResultFile:
      description: The result in the format that the path names.
      headers: *summary
      content:
        <<: *files
        application/zip: {schema: {type: string, format: binary}}
        application/json: {schema: {type: object}}

  schemas:
    Format:
      type: string
      enum: [json, text, markdown, hocr, alto, pdf, ndjson, chunks, csv, xlsx, html]

    OutputType:
      type: string
      description: The kind of PDF. pdfa and pdfa-2 are both PDF/A-2b.
      enum: [pdf, pdfa, pdfa-2]

    Optimize:
      type: integer
      description: "How a PDF is made smaller: 0 not at all, 1 without loss, 2 with little, and 3 with much."
      minimum: 0
      maximum: 3

    Margins:
      type: string
      description: What becomes of running titles and page numbers in Markdown.
      enum: [comment, keep, drop]

    ChunkSize:
      type: integer
      description: The most characters in a chunk, or in a row of sections.
      minimum: 200
      maximum: 32000

    TablePlace:
      type: string
      description: Has csv and xlsx hold one table, with its parts on other pages. 3.0 is the first table on page 3.
      pattern: '^\d+\.\d+$'

    Chunks:
      type: object
      required: [chunks, num_chunks, num_pages]
      properties:
        num_pages: {type: integer}
        num_chunks: {type: integer}
        chunks:
          type: array
          items:
            type: object
            required: [index, text, headings, pages, boxes]
            properties:
              index: {type: integer}
              text: {type: string, description: Markdown.}
              headings: {type: array, description: Outermost first., items: {type: string}}
              pages: {type: array, items: {type: integer}}
              boxes:
                type: array
                items:
                  type: object
                  required: [page, bbox]
                  properties:
                    page: {type: integer}
                    bbox: {$ref: "#/components/schemas/Box"}

    Fields:
      type: object
      description: An empty field counts as left out, and an unknown one is named in X-OCR-Ignored-Fields.
      properties:
        engine: {type: string, description: "An engine, a model alias or a named configuration."}
        lang: {type: string, description: "auto, a name such as German or Deutsch, or tags such as de, deu, de-DE or en+de."}
        quality: {type: string, enum: [fast, balanced, best]}
        word_list: {type: boolean, default: true, description: "Whether paddle settles doubtful words by the word lists of the page's languages."}
        pages: {type: string, description: "The pages to read, as in 0,2-4."}
        password: {type: string, format: password}
        text_layer: {type: string, enum: [auto, "off"], description: Whether a PDF's own text is used where it can be trusted.}
        invalidate_signatures: {type: boolean, description: Allows format=pdf on a signed PDF.}
        unlock: {type: boolean, description: "With format=pdf, the copy of an encrypted PDF has no passwords or restrictions."}
        output_type: {$ref: "#/components/schemas/OutputType"}
        rotate_pages: {type: boolean, description: Turns a PDF's pages upright.}
        deskew: {type: boolean, description: Straightens a PDF's pages.}
        remove_blank_pages: {type: boolean, description: Leaves blank pages out of a PDF.}
        optimize: {$ref: "#/components/schemas/Optimize"}
        dpi: {type: integer, minimum: 0}
        native_dpi: {type: boolean, description: "Reads a page's one scan at its own resolution, however high."}
        max_dpi_factor: {type: number, minimum: 1}
        flatten: {type: boolean, default: true, description: "Whether a photographed page is straightened and evenly lit before layout."}
        detect: {type: string, enum: ["off", layout, detector, both], description: Finds stamps and signatures.}
        barcodes: {type: boolean, description: Decodes each page's bar codes and matrix codes.}
        fields: {type: boolean, description: "Pairs each page's labels with their values, with no model server."}
        images: {type: boolean, description: Gives each figure its picture.}
        margins: {$ref: "#/components/schemas/Margins"}
        page_markers: {type: boolean, description: Puts a comment in Markdown where each page starts.}
        page_markdown: {type: boolean, description: Gives each page of the JSON its Markdown.}
        chunk_size: {$ref: "#/components/schemas/ChunkSize"}
        form_feeds: {type: boolean, description: Ends each page of a text with a form feed.}
        region: {type: string, description: "Reads only a box of each page: left,top,right,bottom, as shares from 0 to 1."}
        table: {$ref: "#/components/schemas/TablePlace"}
        structured: {type: boolean, description: Extracts fields from the text.}
        schema: {type: string, description: "A stored schema's name, inline JSON, or auto."}
        max_tokens: {type: integer, description: Caps a model's reply for one page.}
        max_continuations: {type: integer, description: How often a reply that was cut off is resumed.}
        layout: {type: boolean, description: Requires an engine that gives layout.}
        page_image_format: {type: string, enum: [auto, png, jpeg]}

    BatchResult:
      oneOf:
        - {$ref: "#/components/schemas/Document"}
        - {$ref: "#/components/schemas/BatchFailure"}

    BatchFailure:
      type: object
      additionalProperties: false
      required: [filename, error, code]
      properties:
        filename: {type: string}
        error: {type: string}
        code: {$ref: "#/components/schemas/ErrorCode"}
        status: {type: integer, description: "Left out for an empty or oversized file, and for an internal error."}

    Engine:
      type: object
      additionalProperties: false
      required: [id, kind, enabled]
      properties:
        id: {type: string}
        kind: {type: string, enum: [engine, pipeline, config]}
        enabled: {type: boolean}
        reason: {type: string, description: Why it is disabled.}
        instances: {type: integer}
        returns:
          type: object
          required: [boxes, regions, tables, meta]
          additionalProperties: {type: boolean}
        language_aware: {type: boolean}
        lang: {type: string}
        confidence:
          type: object
          required: [measured, scope, source]
          properties: {measured: {type: boolean}, scope: {type: string}, source: {type: string}}
        aliases: {type: array, items: {type: string}}
        model: {type: string}
        serve: {type: string, enum: [server]}
        base_engine: {type: string}
        overrides: {type: object}
