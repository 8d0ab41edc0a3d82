paths:
  /v1/jobs:
    post:
      operationId: submitJob
      summary: Read a document in the background
      description: The reply comes once the job would survive a crash. A document that cannot be opened is refused here.
      tags: [jobs]
      parameters:
        - name: Idempotency-Key
          in: header
          description: A resend with the same key, file and fields gets the same job. With another file or other fields it is a 409.
          schema: {type: string, maxLength: 255}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              allOf:
                - type: object
                  required: [file]
                  properties:
                    file: {type: string, format: binary}
                    task: {type: string, enum: [ocr, sections], default: ocr}
                    webhook_url: {type: string, description: Is sent a signed message when the job ends. Its host must be in jobs.webhook_hosts.}
                    format: {type: string, description: "The default for its result: a Format, or for sections json or zip."}
                - {$ref: "#/components/schemas/Fields"}
      responses:
        "202":
          description: The job.
          headers:
            Location: {required: true, description: "The job, as a reference to resolve against the URL that was called.", schema: {type: string}}
          content: &job {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    get:
      operationId: listJobs
      summary: List your jobs, newest first
      tags: [jobs]
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: after, in: query, description: The next of the page before., schema: {type: string}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/JobStatus"}}
      responses:
        "200":
          description: A page of jobs.
          content:
            application/json:
              schema:
                title: JobList
                type: object
                additionalProperties: false
                required: [object, data, has_more, next]
                properties:
                  object: {type: string, enum: [list]}
                  data: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  has_more: {type: boolean}
                  next: {type: string, nullable: true}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}:
    parameters:
      - &id {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getJob
      summary: Get a job's status
      tags: [jobs]
      responses:
        "200": {description: The job., content: *job}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteJob
      summary: Cancel a job, and erase its upload and result
      description: A job that had not ended stays listed as cancelled, until it is deleted again or expires.
      tags: [jobs]
      responses:
        "200":
          description: It is erased.
          content:
            application/json:
              schema:
                title: DeletedJob
                type: object
                additionalProperties: false
                required: [id, object, status, deleted]
                properties:
                  id: {type: string}
                  object: {type: string, enum: [job]}
                  status: {$ref: "#/components/schemas/JobStatus"}
                  deleted: {type: boolean}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/result:
    get:
      operationId: getJobResult
      summary: Get a job's result
      description: >-
        A job that is not done gives a 409, and one that failed gives its error.
        A job of sections answers as /v1/sections does. The reply is JSON, unless the job's format, a query field named format
        or the Accept header asks for another form. A generated client gets those from getJobResultAs.
      tags: [jobs]
      parameters:
        - *id
      responses:
        "200": {$ref: "#/components/responses/Result"}
        # With a binary schema here, the TypeScript client would take every reply for a file.
        "206": {description: "The span that a Range header asked for, as in getJobResultAs.", content: {"*/*": {}}}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/result/{format}:
    get:
      operationId: getJobResultAs
      summary: Get a job's result as a file
      tags: [jobs]
      parameters:
        - *id
        - name: format
          in: path
          required: true
          description: A Format, or zip for a job of sections that was sent with that format.
          schema: {type: string, example: pdf}
        - {$ref: "#/components/parameters/Range"}
        - {$ref: "#/components/parameters/IfRange"}
        - &invalidate_signatures {name: invalidate_signatures, in: query, description: Allows format=pdf on a signed PDF., schema: {type: boolean}}
        - &margins {name: margins, in: query, schema: {$ref: "#/components/schemas/Margins"}}
        - &page_markers {name: page_markers, in: query, schema: {type: boolean}}
        - &page_markdown {name: page_markdown, in: query, schema: {type: boolean}}
        - &chunk_size {name: chunk_size, in: query, schema: {$ref: "#/components/schemas/ChunkSize"}}
        - &unlock
          name: unlock
          in: query
          description: With format=pdf, the copy of an encrypted PDF has no passwords or restrictions. The default is what the job was sent with.
          schema: {type: boolean}
        - &output_type {name: output_type, in: query, schema: {$ref: "#/components/schemas/OutputType"}}
        - &rotate_pages {name: rotate_pages, in: query, schema: {type: boolean}}
        - &deskew {name: deskew, in: query, schema: {type: boolean}}
        - &remove_blank_pages {name: remove_blank_pages, in: query, schema: {type: boolean}}
        - &optimize {name: optimize, in: query, schema: {$ref: "#/components/schemas/Optimize"}}
        - &form_feeds {name: form_feeds, in: query, schema: {type: boolean}}
        - {name: table, in: query, schema: {$ref: "#/components/schemas/TablePlace"}}
      responses:
        "200": {$ref: "#/components/responses/ResultFile"}
        "206": {$ref: "#/components/responses/Part"}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/results:
    post:
      operationId: getJobResults
      summary: Get the results of several jobs as one ZIP
      description: Each file is named after its upload. LEFT-OUT.txt names each job that has no file, with the cause.
      tags: [jobs]
      parameters:
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
        - *invalidate_signatures
        - *margins
        - *page_markers
        - *page_markdown
        - *chunk_size
        - *unlock
        - *output_type
        - *rotate_pages
        - *deskew
        - *remove_blank_pages
        - *optimize
        - *form_feeds
      requestBody:
        required: true
        content:
          application/json:
            schema:
              title: JobIDs
              type: object
              required: [ids]
              properties: {ids: {type: array, minItems: 1, maxItems: 10000, items: {type: string}}}
      responses:
        "200":
          description: The results.
          content: {application/zip: {schema: {type: string, format: binary}}}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/members:
    get:
      operationId: listJobMembers
      summary: List the jobs of the documents inside a job's file
      tags: [jobs]
      parameters:
        - *id
        - {name: from, in: query, description: "A place among them, from 0.", schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
      responses:
        "200":
          description: Members in order, as far as they have been unpacked.
          content:
            application/json:
              schema:
                title: JobMembers
                type: object
                additionalProperties: false
                required: [data, next]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {type: integer, description: The from of the next call.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/pages:
    get:
      operationId: listJobPages
      summary: Get the pages that a job has read so far
      tags: [jobs]
      parameters:
        - *id
        - {name: from, in: query, description: "A place among the job's pages, from 0.", schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
      responses:
        "200":
          description: Pages in order, up to the first that is not read yet.
          content:
            application/json:
              schema:
                title: JobPages
                type: object
                additionalProperties: false
                required: [pages, next]
                properties:
                  pages:
                    type: array
                    items:
                      type: object
                      description: A page record, as format=ndjson has it.
                      required: [index, text, width, height, lines, regions, tables]
                  next: {type: integer, description: The from of the next call.}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/pages/{index}/image:
    get:
      operationId: getJobPageImage
      summary: Get a picture of one of a job's pages
      tags: [jobs]
      parameters:
        - *id
        - {name: index, in: path, required: true, description: "The page's index in the document.", schema: {type: integer}}
        - {name: size, in: query, description: The most pixels on its longer side., schema: {type: integer, minimum: 16, maximum: 4000, default: 1400}}
      responses:
        "200":
          description: The page.
          content: {image/jpeg: {schema: {type: string, format: binary}}}
        "429": {$ref: "#/components/responses/Overloaded"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  schemas:
    JobStatus:
      type: string
      enum: [queued, running, done, failed, cancelled]

    Job:
      type: object
      additionalProperties: false
      required: [id, object, task, status, filename, bytes, engine, num_pages, pages_done, pages_unread, eta_s,
        created_at, started_at, finished_at, expires_at, timers, settings, error]
      properties:
        id: {type: string}
        object: {type: string, enum: [job]}
        task: {type: string, enum: [ocr, sections]}
        status: {$ref: "#/components/schemas/JobStatus"}
        filename: {type: string}
        bytes: {type: integer}
        signed: {type: boolean, description: The upload is a signed PDF.}
        encrypted: {type: boolean, description: The upload is a PDF with a password or restrictions.}
        engine: {type: string, description: "The engine of the settings, or the fallback that has taken over."}
        num_pages: {type: integer, description: The pages selected.}
        pages_done: {type: integer}
        pages_unread: {type: integer, description: Pages among those done that are not blank and gave no text.}
        parent: {type: string, description: The job whose file holds this document.}
        members:
          title: MemberCounts
          type: object
          description: The documents inside the file. pages and pages_unread are of those that have ended.
          required: [total, ended, failed, pages, pages_unread]
          properties:
            {total: {type: integer}, ended: {type: integer}, failed: {type: integer}, pages: {type: integer}, pages_unread: {type: integer}}
        eta_s: {type: number, nullable: true, description: Seconds left at the pace so far.}
        created_at: {type: string, format: date-time}
        started_at: &later {type: string, format: date-time, nullable: true}
        finished_at: *later
        expires_at: *later
        timers:
          type: object
          description: Seconds. fetch_s and read_s are summed over slices, which run side by side.
          required: [queued_s, fetch_s, read_s, finish_s, total_s]
          additionalProperties: {type: number}
        settings: {type: object, description: "The fields as resolved when the job was accepted, without the password."}
        error:
          type: object
          nullable: true
          additionalProperties: false
          required: [code, message]
          properties: {code: {$ref: "#/components/schemas/ErrorCode"}, message: {type: string}}
