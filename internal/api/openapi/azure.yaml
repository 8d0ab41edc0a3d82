paths:
  /documentintelligence/documentModels/{model}:analyze:
    post:
      operationId: analyzeAsAzure
      summary: Start an analysis, as Azure Document Intelligence does
      description: The token may be sent as Ocp-Apim-Subscription-Key. Use Azure's own SDKs for these routes.
      tags: [azure]
      parameters:
        - &model {name: model, in: path, required: true, schema: {type: string, enum: [prebuilt-read, prebuilt-layout]}}
        - {name: pages, in: query, description: "From 1, as in 1,3-5.", schema: {type: string}}
        - {name: locale, in: query, schema: {type: string}}
        - {name: features, in: query, description: "Any of ocrHighResolution, barcodes, keyValuePairs and languages, with commas.", schema: {type: string}}
        - {name: output, in: query, schema: {type: string, enum: [pdf]}}
        - {name: outputContentFormat, in: query, schema: {type: string, enum: [text, markdown]}}
        - {name: stringIndexType, in: query, schema: {type: string, enum: [textElements, unicodeCodePoint, utf16CodeUnit]}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {title: AzureSource, type: object, properties: {urlSource: {type: string}, base64Source: {type: string}}}
          application/octet-stream: {schema: {type: string, format: binary}}
      responses:
        "202":
          description: It would survive a crash.
          headers:
            Operation-Location: {required: true, description: Where its result will be., schema: {type: string}}
        4XX: &error {$ref: "#/components/responses/AzureError"}
        5XX: *error

  /documentintelligence/documentModels/{model}/analyzeResults/{id}:
    parameters: &analysis
      - *model
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getAzureAnalysis
      summary: Get an analysis, with its result once it has one
      tags: [azure]
      responses:
        "200":
          description: Azure's AnalyzeOperation.
          content:
            application/json:
              schema:
                title: AzureAnalysis
                type: object
                required: [status, createdDateTime, lastUpdatedDateTime]
                properties:
                  status: {type: string, enum: [notStarted, running, succeeded, failed, canceled]}
                  createdDateTime: {type: string, format: date-time}
                  lastUpdatedDateTime: {type: string, format: date-time}
                  error: {$ref: "#/components/schemas/AzureFailure"}
                  analyzeResult: {type: object, description: As in version 2024-11-30 of Azure's API.}
        4XX: *error
        5XX: *error
    delete:
      operationId: deleteAzureAnalysis
      summary: Erase an analysis
      tags: [azure]
      responses:
        "204": {description: It is erased.}
        4XX: *error
        5XX: *error

  /documentintelligence/documentModels/{model}/analyzeResults/{id}/pdf:
    parameters: *analysis
    get:
      operationId: getAzurePDF
      summary: Get the archive copy that output=pdf asked for
      tags: [azure]
      responses:
        "200":
          description: The searchable PDF.
          content: {application/pdf: {schema: {type: string, format: binary}}}
        "206": {$ref: "#/components/responses/Part"}
        4XX: *error
        5XX: *error

components:
  responses:
    AzureError:
      description: A failure.
      content:
        application/json:
          schema: {title: AzureErrorReply, type: object, required: [error], properties: {error: {$ref: "#/components/schemas/AzureFailure"}}}
  schemas:
    AzureFailure:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        innererror:
          title: AzureCause
          type: object
          properties: {code: {$ref: "#/components/schemas/ErrorCode"}, message: {type: string}}
