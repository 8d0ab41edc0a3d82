paths:
  /v1/ocr/:
    post:
      operationId: readDocumentAsMistral
      summary: Mistral's OCR call
      description: >-
        The last slash may be left out, as Mistral's clients do. It is here because an operation has one reply,
        and POST /v1/ocr gives another one for a form.
      tags: [mistral]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/MistralRequest"}}}
      responses:
        "200":
          description: The document.
          content: {application/json: {schema: {$ref: "#/components/schemas/MistralReply"}}}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/files:
    post:
      operationId: uploadFile
      summary: Store a file for Mistral's OCR call
      description: It belongs to the token that sent it, and expires.
      tags: [mistral]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: {type: string, format: binary}
                purpose: {type: string, enum: [ocr]}
                expiry: {type: integer, minimum: 1, maximum: 1000000, description: "In hours, if that is sooner than files.ttl_hours."}
      responses: &file
        "200":
          description: The file.
          content: {application/json: {schema: {$ref: "#/components/schemas/StoredFile"}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    get:
      operationId: listFiles
      summary: List the caller's files
      tags: [mistral]
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: page_size, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: purpose, in: query, description: "Every file's is ocr. Mistral's other filters are refused.", schema: {type: string}}
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                title: FileList
                type: object
                required: [object, data, total]
                properties:
                  object: {type: string, enum: [list]}
                  data: {type: array, items: {$ref: "#/components/schemas/StoredFile"}}
                  total: {type: integer}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/files/{id}:
    parameters: &id
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getFile
      summary: Describe a file
      tags: [mistral]
      responses: *file
    delete:
      operationId: deleteFile
      summary: Delete a file
      tags: [mistral]
      responses:
        "200":
          description: It is gone.
          content:
            application/json:
              schema:
                title: DeletedFile
                type: object
                required: [id, object, deleted]
                properties: {id: {type: string}, object: {type: string}, deleted: {type: boolean}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/files/{id}/content:
    parameters: *id
    get:
      operationId: downloadFile
      summary: Download a file
      tags: [mistral]
      responses: &content
        "200":
          description: The file as it was sent.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "206": {$ref: "#/components/responses/Part"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/files/{id}/url:
    parameters: *id
    get:
      operationId: signFile
      summary: Sign a URL for a file
      tags: [mistral]
      parameters:
        - {name: expiry, in: query, description: In hours., schema: {type: integer, minimum: 1, maximum: 168, default: 24}}
      responses:
        "200":
          description: A URL that needs no token, and that the OCR call reads without a fetch.
          content:
            application/json:
              schema: {title: SignedURL, type: object, required: [url], properties: {url: {type: string}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/signed/{id}:
    parameters: *id
    get:
      operationId: downloadSignedFile
      summary: Download a file by its signed URL
      tags: [mistral]
      security: []
      parameters:
        - {name: expires, in: query, required: true, schema: {type: integer, format: int64}}
        - {name: signature, in: query, required: true, schema: {type: string}}
      responses: *content

  /process:
    put:
      operationId: loadDocument
      summary: Open WebUI's external loader
      description: A text file comes back as it is. An Office file is a 415.
      tags: [open-webui]
      parameters:
        - {name: X-Filename, in: header, description: Percent-encoded., schema: {type: string}}
      requestBody:
        required: true
        content: {"*/*": {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: An object for each page.
          content:
            application/json:
              schema:
                type: array
                minItems: 1
                items:
                  title: LoadedPage
                  type: object
                  required: [page_content, metadata]
                  properties:
                    page_content: {type: string}
                    metadata:
                      type: object
                      additionalProperties: false
                      required: [source]
                      properties:
                        source: {type: string}
                        page: {type: integer}
                        page_label: {type: string}
                        total_pages: {type: integer}
                        unread: {type: string, description: Why a page that is not blank has no text.}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  schemas:
    StoredFile:
      type: object
      required: [id, object, bytes, created_at, expires_at, filename, purpose, sample_type, source]
      properties:
        id: {type: string}
        object: {type: string, enum: [file]}
        bytes: {type: integer, format: int64}
        created_at: {type: integer, format: int64}
        expires_at: {type: integer, format: int64}
        filename: {type: string}
        mimetype: {type: string}
        purpose: {type: string}
        sample_type: {type: string}
        source: {type: string}
        deleted: {type: boolean}

    MistralRequest:
      type: object
      required: [document]
      properties:
        model: {type: string, nullable: true, description: An engine's name picks it. Any other name is the default engine.}
        document:
          type: object
          description: A URL is a base64 data URI, one of this server's signed URLs, or on a host in mistral.allowed_hosts.
          properties:
            document_url: {type: string}
            image_url:
              oneOf: [{type: string}, {type: object, required: [url], properties: {url: {type: string}}}]
            file_id: {type: string}
        pages:
          nullable: true
          oneOf: [{type: string}, {type: array, items: {type: integer}}]
        table_format: {type: string, nullable: true, enum: [markdown, html, null]}
        include_image_base64: {type: boolean}
        extract_header: {type: boolean}
        extract_footer: {type: boolean}
        include_blocks: {type: boolean, default: true}
        confidence_scores_granularity: {type: string, nullable: true, enum: [page, block, word, null]}
        document_annotation_format: {type: object, nullable: true, description: Needs structured extraction to be set up.}
        document_annotation_prompt: {type: string, nullable: true}

    MistralReply:
      type: object
      additionalProperties: false
      required: [pages, model, usage_info]
      properties:
        model: {type: string}
        usage_info:
          type: object
          required: [pages_processed, doc_size_bytes]
          additionalProperties: {type: integer, format: int64}
        document_annotation: {type: string, nullable: true}
        unread_pages: {$ref: "#/components/schemas/UnreadPages"}
        doubtful_pages: {type: array, minItems: 1, items: {type: integer}}
        pages:
          type: array
          items:
            title: MistralPage
            type: object
            additionalProperties: false
            required: [index, markdown, images, dimensions]
            properties:
              index: {type: integer}
              markdown: {type: string}
              images: {type: array, description: With include_image_base64., items: {type: object}}
              hyperlinks: {type: array, items: {type: string}}
              dimensions: {type: object, required: [dpi, height, width], additionalProperties: {type: integer}}
              header: {type: string, nullable: true}
              footer: {type: string, nullable: true}
              tables:
                type: array
                items: {type: object, required: [id, content, format], additionalProperties: {type: string}}
              blocks:
                type: array
                nullable: true
                items:
                  type: object
                  required: [type, content, top_left_x, top_left_y, bottom_right_x, bottom_right_y]
                  properties:
                    type: {type: string}
                    content: {type: string}
                    table_id: {type: string}
                    image_id: {type: string}
                    confidence_scores: {type: object, additionalProperties: {$ref: "#/components/schemas/Confidence"}}
                  additionalProperties: {type: integer}
              confidence_scores:
                type: object
                nullable: true
                required: [average_page_confidence_score, minimum_page_confidence_score]
                properties:
                  average_page_confidence_score: {$ref: "#/components/schemas/Confidence"}
                  minimum_page_confidence_score: {$ref: "#/components/schemas/Confidence"}
                  word_confidence_scores:
                    type: array
                    items:
                      type: object
                      required: [text, confidence, start_index]
                      properties:
                        text: {type: string}
                        confidence: {$ref: "#/components/schemas/Confidence"}
                        start_index: {type: integer, description: In code points of the page's markdown.}
              unread: {type: string, description: Why a page that is not blank has no text.}
