openapi: 3.1.0
info:
  title: Sluice
  version: "1"
  description: >
    What Sluice adds to Treasure Data's API, which it serves under /v3. Parameters are shown as a JSON object, and may also
    be sent as a form or in the query string. Success is always 200.
servers:
  - url: /api
security:
  - apiKey: []

paths:
  /openapi.yaml:
    get:
      summary: This file
      responses:
        "200": {description: The description, content: {application/yaml: {}}}

  /uploads:
    post:
      summary: Send a file, for a config of type upload to name
      parameters:
        - {name: name, in: query, required: true, description: The file's name, schema: {type: string}}
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "200":
          description: The stored file
          content:
            application/json:
              schema:
                type: object
                properties: {id: {type: string}, name: {type: string}, size: {type: integer}}
        default: {$ref: "#/components/responses/Failure"}

  /loads:
    post:
      summary: Run a load config once, creating a missing database and table
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/WithConfig"}]
              required: [database, table]
              properties:
                database: {type: string}
                table: {type: string}
                title: {type: string, description: Names the job in lists}
                domain_key: {type: string, description: A second request with the same key is refused with 409}
      responses: &issued
        "200": {$ref: "#/components/responses/Issued"}
        default: {$ref: "#/components/responses/Failure"}

  /previews:
    post:
      summary: Start a job that shows what a load config would store
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/WithConfig"}]
              properties:
                database: {type: string}
                table: {type: string, description: The table whose columns the rows must fit}
                infer_time: {type: boolean, description: Choose the time column as connector:issue does}
      responses: *issued

  /previews/{job}:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      summary: The first rows that a finished preview found
      responses:
        "200":
          description: At most 100 rows
          content:
            application/json:
              schema:
                type: object
                properties:
                  schema:
                    type: array
                    items:
                      type: object
                      properties: {index: {type: integer}, name: {type: string}, type: {$ref: "#/components/schemas/Type"}}
                  records: {type: array, items: {type: array, items: {}}}
                  notes: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Failure"}

  /jobs/{job}:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      summary: A job's state, progress and log
      parameters:
        - {name: wait_ms, in: query, description: "Answer when the job ends, or after this long", schema: {type: integer, maximum: 60000}}
        - {name: after, in: query, description: Leave out the log lines up to this id, schema: {type: integer}}
      responses:
        "200": {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Failure"}

  /jobs/{job}/rejects:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      summary: The invalid rows that a load set aside
      responses:
        "200": {description: "The columns are file, line, column, cause and record", content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Failure"}

  /sources/{name}/pause:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Stop a saved source's schedule
      responses: &done
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Failure"}

  /sources/{name}/resume:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Start a paused schedule again
      responses: *done

  /sources/{name}/backfill:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Read a range of time, leaving the cursor where it is
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [from, to]
              properties:
                from: {type: string, description: A date or a time}
                to: {type: string, description: "A date, a time or now; the range ends just before it"}
                force: {type: boolean, description: Go ahead although rows may be doubled or replaced}
      responses: *issued

  /tables/{database}/{table}/retype:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    post:
      summary: Change a column's type, where no value is lost by it
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [column, type]
              properties: {column: {type: string}, type: {$ref: "#/components/schemas/Type"}}
      responses: *done

  /tables/{database}/{table}/restore:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    post:
      summary: Bring back the table that was last deleted under this name
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {as: {type: string, description: Another name for it}}}
      responses: &undone
        "200":
          description: The table as it now is
          content:
            application/json:
              schema:
                type: object
                properties:
                  database: {type: string}
                  table: {type: string}
                  rows: {type: integer}
                  paused_source: {type: string}
                  summary: {type: string}
        default: {$ref: "#/components/responses/Failure"}

  /jobs/{job}/undo:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      summary: Take back a load, if it is its table's newest change, and pause its source
      responses: *undone

  /tables/{database}/{table}/erase:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    post:
      summary: Count the rows in which a column equals a value, and with confirm erase them for good
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [column, value]
              properties: {column: {type: string}, value: {type: string}, confirm: {type: boolean}}
      responses:
        "200":
          description: What was found or erased
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: integer}
                  kept_rows: {type: integer, description: Rows in undo data}
                  ends_undo: {type: boolean, description: Whether some undo data goes whole}
                  rejects: {type: integer}
                  results: {type: integer}
                  elsewhere: {type: array, items: {type: string}, description: What may still hold the rows}
        default: {$ref: "#/components/responses/Failure"}

  /keys:
    post:
      summary: Make an API key for the caller
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}}}
      responses:
        "200":
          description: The key, which is never sent again
          content: {application/json: {schema: {type: object, properties: {key: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}

components:
  securitySchemes:
    apiKey: {type: http, scheme: bearer, description: "`Authorization: TD1 <key>` works too"}

  parameters:
    job: {name: job, in: path, required: true, schema: {type: integer}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    database: {name: database, in: path, required: true, schema: {type: string}}
    table: {name: table, in: path, required: true, schema: {type: string}}

  responses:
    Done: {description: Done, content: {application/json: {schema: {type: object}}}}
    Issued:
      description: The job that was queued
      content: {application/json: {schema: {type: object, properties: {job_id: {type: integer}}}}}
    Failure:
      description: A 4xx for the caller's mistake, and a 5xx otherwise
      content:
        application/json:
          schema:
            type: object
            properties:
              message: {type: string, description: The cause and the way out}
              error: {type: string, description: The same}
              text: {type: string, description: The same}
              severity: {type: string, enum: [error]}
              details:
                type: object
                properties:
                  confirm: {type: array, items: {type: string}, description: What the request must confirm to go ahead}

  schemas:
    Type: {type: string, enum: [string, long, double, boolean, timestamp, date, json]}
    WithConfig:
      type: object
      required: [config]
      properties:
        config: {type: [object, string], description: "A load config, as an object or as YAML text"}
        time_column: {type: string, description: Overrides out.time_column}
        directory: {type: string, description: Where the relative paths of a file source start}
    Counts:
      type: object
      description: read = loaded + rejected + skipped
      properties: {read: {type: integer}, loaded: {type: integer}, rejected: {type: integer}, skipped: {type: integer}}
    Job:
      type: object
      properties:
        id: {type: integer}
        kind: {type: string, examples: [load, preview, query, perform, commit]}
        status: {type: string, enum: [queued, running, waiting, success, error, killed, interrupted]}
        progress:
          type: object
          properties: {doing: {type: string}, done: {type: integer}, total: {type: integer, description: 0 if it is not known}}
        wait_reason: {type: string}
        wait_until: {type: string, format: date-time}
        counts: {$ref: "#/components/schemas/Counts"}
        flagged: {type: boolean, description: The log has a warning that should be read}
        error: {type: string}
        remedy:
          type: object
          description: A change of one key of the config that gets a failed load going again
          properties: {label: {type: string}, key: {type: string}, value: {type: string}, once: {type: boolean}}
        retry_id: {type: integer, description: The job that tries this one's work again}
        log:
          type: array
          items:
            type: object
            properties:
              id: {type: integer}
              at: {type: string, format: date-time}
              level: {type: string, enum: [info, warning]}
              text: {type: string}
