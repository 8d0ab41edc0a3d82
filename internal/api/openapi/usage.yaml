paths:
  /v1/usage:
    get:
      operationId: getUsage
      summary: What the caller's team has used, what it holds now, and its limits
      tags: [service]
      parameters:
        - {name: from, in: query, description: "The first day to count, in UTC.", schema: {type: string, format: date}}
        - {name: to, in: query, description: The last day to count., schema: {type: string, format: date}}
      responses:
        "200":
          description: The team's usage, over all replicas.
          content: {application/json: {schema: {$ref: "#/components/schemas/TeamUsage"}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  schemas:
    TeamUsage:
      type: object
      required: [object, team, pages, processor_s, stored_bytes, queued_pages, limits]
      properties:
        object: {type: string, enum: [usage]}
        team: {type: string, description: "Its name, or unnamed for a token that is in no team."}
        pages:
          type: array
          items:
            title: PagesUsed
            type: object
            required: [engine, outcome, count]
            properties:
              engine: {type: string, description: "It is none for a page that needed no engine."}
              outcome: {type: string}
              count: {type: integer}
        processor_s: {type: number, description: The processor time of the workers.}
        stored_bytes: {type: integer, description: What its jobs and files keep now.}
        queued_pages: {type: integer, description: What its jobs have still to read.}
        limits:
          title: TeamLimits
          type: object
          description: One that the team does not have is left out.
          properties:
            max_requests: {type: integer}
            max_queued_pages: {type: integer}
            max_stored_bytes: {type: integer}
