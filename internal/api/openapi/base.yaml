openapi: 3.0.3
info:
  title: Quire
  description: Self-hosted OCR that stays inside its memory. Page numbers start at 0.
    The fields of a form may also be sent in the query, except password.
  version: "1"
  license: {name: Apache-2.0}
security:
  - token: []
  - {}

paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process answers
      tags: [service]
      security: []
      responses: &health
        "200":
          description: It does.
          content:
            application/json:
              schema:
                title: Health
                type: object
                required: [ok, pid]
                properties: {ok: {type: boolean}, pid: {type: integer}}
  /health:
    get: {operationId: getHealthAlias, summary: The same as /healthz, tags: [service], security: [], responses: *health}
  /v1/health:
    get: {operationId: getHealthV1, summary: The same as /healthz, tags: [service], security: [], responses: *health}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether a document sent now could be read
      tags: [service]
      security: []
      responses:
        "200":
          description: It could.
          content:
            application/json:
              schema: {title: Readiness, type: object, required: [ready], properties: {ready: {type: boolean}}}
        "503": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      tags: [service]
      security: []
      responses:
        "200":
          description: The text exposition format.
          content: {text/plain: {schema: {type: string}}}
        "403": {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: getOpenAPI
      summary: This description
      tags: [service]
      security: []
      responses:
        "200":
          description: An OpenAPI 3.0 document.
          content: {application/json: {schema: {type: object}}}
        "403": {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: getStatus
      summary: The queue, the memory budget and the workers, now
      tags: [service]
      responses:
        "200":
          description: The service at one moment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: One of server.tokens, or of a team's. A server that has none needs none.

  parameters:
    Range: {name: Range, in: header, description: "One span of bytes, to resume a download.", schema: {type: string}}
    IfRange: {name: If-Range, in: header, description: "The first reply's ETag. If the bytes have changed, they come whole.", schema: {type: string}}

  responses:
    Part:
      description: The span that Range asked for.
      headers:
        Content-Range: {required: true, schema: {type: string}}
        ETag: {required: true, schema: {type: string}}
      content: {"*/*": {schema: {type: string, format: binary}}}
    Error:
      description: A failure. Its code is stable, and its detail names the cause and any setting to change.
      headers:
        Retry-After:
          description: Seconds to wait before sending the request again.
          schema: {type: integer}
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    Overloaded:
      description: The queue is full. Nothing was read.
      headers:
        Retry-After: {required: true, description: "Seconds until there should be room.", schema: {type: integer}}
        X-OCR-Pages-Running: {required: true, schema: {type: integer}}
        X-OCR-Pages-Queued: {required: true, schema: {type: integer}}
        X-OCR-Page-Width: {required: true, description: "Pages that can be read at once.", schema: {type: integer}}
        X-OCR-Queue-Limit: {required: true, description: "In requests.", schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}

  schemas:
    ErrorCode:
      type: string
      description: A code never changes. A later release may add others.
      enum: [invalid_field, invalid_request, empty_upload, unsupported_format, corrupt_document, password_required,
        signed_document, unknown_engine, unsupported_language, not_configured, invalid_api_key, cross_origin, unknown_host,
        not_found, method_not_allowed, client_stalled, conflict, too_large, unsupported_media_type, range_not_satisfiable,
        validation_failed, overloaded, cancelled, internal, ocr_unread, model_failed, fetch_failed, unavailable,
        engine_unavailable, model_busy, timeout, storage_full]

    ErrorReply:
      type: object
      required: [detail, code]
      properties:
        code: {$ref: "#/components/schemas/ErrorCode"}
        detail:
          description: A sentence, or for a 422 the fields that are missing or of the wrong type.
          oneOf:
            - type: string
            - type: array
              items:
                title: FieldProblem
                type: object
                required: [type, loc, msg]
                properties:
                  type: {type: string}
                  loc: {type: array, items: {type: string}}
                  msg: {type: string}
                  input: {type: string, nullable: true}
        error:
          description: On a 401, and on the 502 for a document of which nothing was read.
          type: object
          required: [message, type]
          properties: {message: {type: string}, type: {type: string}, code: {$ref: "#/components/schemas/ErrorCode"}}
        object: {type: string, enum: [error], description: "On Mistral's routes, as are message and type."}
        message: {type: string}
        type: {type: string}

    Status:
      type: object
      additionalProperties: false
      required: [queue, pages, memory, workers, spool_bytes, max_upload_bytes]
      properties:
        queue:
          type: object
          description: In requests. Depth is what counts against the limit.
          required: [limit, depth, uploading, waiting, running, draining]
          properties:
            limit: {type: integer}
            depth: {type: integer}
            uploading: {type: integer}
            waiting: {type: integer}
            running: {type: integer}
            draining: {type: boolean}
        pages:
          type: object
          required: [running, waiting, width]
          properties: {running: {type: integer}, waiting: {type: integer}, width: {type: integer}}
        memory:
          type: object
          required: [limit_bytes, used_bytes, budget_bytes, reserved_bytes, requests_bytes]
          additionalProperties: {type: integer, format: int64}
        workers:
          type: array
          items:
            type: object
            required: [pool, size, running, busy]
            properties: {pool: {type: string}, size: {type: integer}, running: {type: integer}, busy: {type: integer}}
        spool_bytes: {type: integer, format: int64}
        max_upload_bytes: {type: integer, format: int64, description: 0 is no limit.}
