components:
  schemas:
    Document:
      type: object
      additionalProperties: false
      required: [engine, lang, lang_applied, num_pages, text, pages, stamps, signatures, structured]
      properties:
        engine: {type: string, description: The engine that the document ended on.}
        lang: {type: string}
        lang_applied: {type: boolean}
        num_pages: {type: integer}
        text: {type: string, description: "The pages' texts, with an empty line between them."}
        pages: {type: array, items: {$ref: "#/components/schemas/Page"}}
        stamps: {type: array, items: {$ref: "#/components/schemas/Detection"}}
        signatures: {type: array, items: {$ref: "#/components/schemas/Detection"}}
        structured:
          type: object
          nullable: true
          required: [schema, fields]
          properties:
            schema: {type: string}
            fields: {nullable: true}
        blank_pages: {type: array, minItems: 1, items: {type: integer}}
        no_text_pages: {type: array, description: Pages that show a picture and no writing., minItems: 1, items: {type: integer}}
        doubtful_pages: {type: array, description: Pages that have doubts., minItems: 1, items: {type: integer}}
        unread_pages: {$ref: "#/components/schemas/UnreadPages"}
        recovered_pages: {type: string}
        attachments: {type: array, description: The files that are attached to a PDF or a message. A batch and a job read them as members., minItems: 1, items: {type: string}}
        unreadable:
          type: object
          description: Where the text has U+FFFD for a character that could not be read.
          required: [count, pages, spots]
          properties:
            count: {type: integer}
            truncated: {type: integer}
            pages:
              type: array
              items: {type: object, required: [page, count], additionalProperties: {type: integer}}
            spots:
              type: array
              maxItems: 100
              items:
                type: object
                required: [page, line, offset, conf, bbox, context]
                properties:
                  page: {type: integer}
                  line: {type: integer}
                  offset: {type: integer}
                  conf: {$ref: "#/components/schemas/Confidence"}
                  bbox: {$ref: "#/components/schemas/Box"}
                  context: {type: string}
        meta:
          type: object
          properties: {repaired: {type: string, description: What was wrong with a damaged file.}}
        metadata:
          title: DocumentMetadata
          type: object
          description: What the file says of itself.
          additionalProperties: false
          properties:
            title: {type: string}
            author: {type: string}
            created: {type: string, format: date-time}
            modified: {type: string, format: date-time}
        filename: {type: string, description: "In a batch, and for a member."}
        members:
          type: array
          description: In a batch or a job, the documents inside the file, at any depth. An archive has no pages of its own.
          items: {$ref: "#/components/schemas/BatchResult"}
        num_members_failed: {type: integer}

    UnreadPages:
      type: array
      description: Pages that are not blank and gave no text.
      minItems: 1
      items:
        type: object
        required: [page, why]
        properties: {page: {type: integer}, why: {type: string}}

    Page:
      type: object
      additionalProperties: false
      required: [index, text, width, height, lines, regions, tables]
      properties:
        index: {type: integer, minimum: 0}
        text: {type: string}
        width: {type: integer}
        height: {type: integer}
        label: {type: string, description: "Its number as it is printed, such as iv, if the file says."}
        width_pt: {type: number, description: Its width in points. Left out for an image that states no resolution.}
        height_pt: {type: number}
        dpi: {type: number, description: The resolution of width and height.}
        lines: {type: array, items: {$ref: "#/components/schemas/Line"}}
        regions:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [label, bbox, conf, order]
            properties:
              label: {type: string}
              bbox: {$ref: "#/components/schemas/Box"}
              conf: {$ref: "#/components/schemas/Confidence"}
              order: {type: integer}
              image: {type: string, description: "With images=true, a figure as a data URL."}
        tables:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [bbox, html, cells]
            properties:
              bbox: {type: array, nullable: true, minItems: 4, maxItems: 4, items: {type: number}}
              html: {type: string}
              cells: {type: array, description: In reading order., items: {$ref: "#/components/schemas/Cell"}}
        languages: {type: array, description: BCP 47 codes of the languages of its text., minItems: 1, items: {type: string}}
        doubts: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Doubt"}}
        comments: {type: array, description: "A PDF's notes.", minItems: 1, items: {$ref: "#/components/schemas/Comment"}}
        markdown: {type: string, description: With page_markdown=true.}
        checkboxes: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Checkbox"}}
        barcodes: {type: array, description: With barcodes=true., items: {$ref: "#/components/schemas/Barcode"}}
        fields: {type: array, description: With fields=true., items: {$ref: "#/components/schemas/Field"}}
        meta: {type: object, minProperties: 1}
        unreadable: {type: integer, minimum: 1}

    Cell:
      type: object
      additionalProperties: false
      required: [row, column, row_span, column_span, header, text, bbox, conf]
      properties:
        row: {type: integer, minimum: 0}
        column: {type: integer, minimum: 0}
        row_span: {type: integer, minimum: 1}
        column_span: {type: integer, minimum: 1}
        header: {type: boolean}
        text: {type: string}
        bbox: {type: array, nullable: true, description: Null from a vision model., minItems: 4, maxItems: 4, items: {type: number}}
        conf: {$ref: "#/components/schemas/Confidence"}

    Comment:
      type: object
      additionalProperties: false
      required: [kind, bbox]
      properties:
        kind: {type: string, description: "The annotation's subtype in small letters, such as text or highlight."}
        author: {type: string}
        text: {type: string}
        file: {type: string, description: The name of the file that it attaches.}
        bbox: {$ref: "#/components/schemas/Box"}

    Doubt:
      type: object
      description: Ink that the page's text does not account for.
      additionalProperties: false
      required: [kind, bbox]
      properties:
        kind: {type: string, enum: [unread, script, length]}
        bbox: {$ref: "#/components/schemas/Box"}
        script: {type: string, description: The script that was not read.}
        remedy: {type: string, description: What to install for that script.}

    Line:
      type: object
      additionalProperties: false
      required: [text, bbox, conf, script, words]
      properties:
        text: {type: string}
        script: {type: string, description: "That of most of its letters, such as latin or hangul, or common if it has none."}
        bbox: {$ref: "#/components/schemas/Box"}
        conf: {$ref: "#/components/schemas/Confidence"}
        unreadable: {type: integer, minimum: 1}
        words:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [text, bbox, conf]
            properties:
              text: {type: string}
              bbox: {$ref: "#/components/schemas/Box"}
              conf: {$ref: "#/components/schemas/Confidence"}

    Detection:
      type: object
      additionalProperties: false
      required: [bbox, conf, label, type, source, page]
      properties:
        bbox: {$ref: "#/components/schemas/Box"}
        conf: {$ref: "#/components/schemas/Confidence"}
        label: {type: string}
        type: {type: string, enum: [stamp, signature]}
        source: {type: string, enum: [layout, detector]}
        page: {type: integer}

    Box:
      type: array
      description: x0, y0, x1, y1 in the pixels of the page's width and height, from the top left.
      minItems: 4
      maxItems: 4
      items: {type: number, minimum: 0}

    Confidence: {type: number, minimum: 0, maximum: 1}
