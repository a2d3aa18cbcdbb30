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

  /dry-runs:
    post:
      summary: Start a job that reads all of a load's input and changes nothing
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/WithConfig"}]
              required: [database, table]
              properties: {database: {type: string}, table: {type: string}}
      responses: *issued

  /dry-runs/{job}:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      summary: What the load of a finished dry run would do
      responses:
        "200":
          description: The effect, in words
          content:
            application/json:
              schema:
                type: object
                properties:
                  changes: {type: array, items: {type: object, properties: {text: {type: string}, loss: {type: boolean}}}}
                  refusal: {type: string, description: Why the load would fail}
                  remedies: {type: array, items: {$ref: "#/components/schemas/Remedy"}}
                  log: {type: array, items: {$ref: "#/components/schemas/Note"}}
                  notes: {type: array, items: {type: string}, description: The log in words}
        default: {$ref: "#/components/responses/Failure"}

  /queries:
    post:
      summary: Run a query, and perhaps send its result to a table or a destination
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [database, query]
              properties:
                database: {type: string}
                query: {type: string}
                scheduled_time: {type: integer, description: What TD_SCHEDULED_TIME() returns}
                into_table: {type: string, description: Made if it is missing}
                into_database: {type: string, description: The default is the query's own}
                mode: {type: string, enum: [append, replace, replace_on_new_data, truncate, merge]}
                merge_keys: {type: string, description: "Columns, with commas between them"}
                result: {type: string, description: "A result URL, in place of into_table"}
                domain_key: {type: string, description: A second request with the same key is refused with 409}
      responses: *issued

  /jobs/{job}/export:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      summary: A query's result as a file
      parameters:
        - &format {name: format, in: query, schema: {type: string, enum: [csv, tsv, jsonl, parquet, xlsx], default: csv}}
      responses: &file
        "200": {description: The file. The connection is dropped if it cannot be finished, content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Failure"}

  /databases/{database}/-/export:
    parameters: [{$ref: "#/components/parameters/database"}]
    get:
      summary: A consistent copy of a database's SQLite file
      responses: *file

  /databases/{database}/{table}/export:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    get:
      summary: A table as a file
      description: The parameters of the table's page (column, op, value, q, from, to, sort and order) filter and sort it.
      parameters: [*format]
      responses: *file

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

  /listings:
    post:
      summary: Ask a load config's connector for its tables, and say what the config would do with each
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/WithConfig"}}}
      responses:
        "200":
          description: A config without in.tables chooses them all
          content:
            application/json:
              schema:
                type: object
                properties:
                  timezone: {type: string, description: The other system's own}
                  tables:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        state: {type: string, enum: [chosen, left_out, unavailable]}
                        table: {type: string, description: Its name in Sluice}
                        method: {type: string, enum: [changes, new_rows, whole]}
                        why: {type: string}
                        key: {type: array, items: {type: string}}
                        columns: {type: array, items: {type: string}}
                        estimated_rows: {type: integer}
                        problem: {type: string, description: Why it cannot be read}
        default: {$ref: "#/components/responses/Failure"}

  /sources/{name}/tables:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      summary: How each table of a source of many stands
      responses:
        "200":
          description: The tables as of the last run
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    table: {type: string, description: Its name in Sluice}
                    health: {type: string, enum: [ok, failing, pending, vanished, unavailable, left_out]}
                    method: {type: string, enum: [changes, new_rows, whole]}
                    why: {type: string}
                    rows: {type: integer}
                    last_job_id: {type: integer}
                    last_success_at: {type: string, format: date-time}
                    error: {type: string}
        default: {$ref: "#/components/responses/Failure"}

  /sources/{name}/tables/run:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Run some tables of a source of many, or read them from the start
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                tables: {type: array, items: {type: string}, description: By default all}
                from_start: {type: boolean, description: Pass over the cursors}
      responses: *issued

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

  /tables/{database}/{table}/columns:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    get:
      summary: A table's columns, in Sluice's own types
      responses:
        "200":
          description: One that has held only nulls has no type
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties: {name: {type: string}, type: {$ref: "#/components/schemas/Type"}}
        default: {$ref: "#/components/responses/Failure"}

  /tables/{database}/{table}/lineage:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    get:
      summary: What feeds a table and what it feeds, with each one's health
      responses:
        "200":
          description: The table is the first node. What feeds it has a negative depth
          content:
            application/json:
              schema:
                type: object
                properties:
                  sql: {type: string, description: The query of a view or a derived table}
                  nodes:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        kind: {type: string}
                        depth: {type: integer}
                        health: {type: string}
                        fed_by: {type: array, items: {type: integer}, description: Indexes of other nodes}
        default: {$ref: "#/components/responses/Failure"}

  /tables/{database}/{table}/breaks:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    get:
      summary: What would break without a table, or without one of its columns
      parameters: [{name: column, in: query, schema: {type: string}}]
      responses:
        "200":
          description: Views, derived tables and saved queries, in words
          content:
            application/json:
              schema: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Failure"}

  /tables/{database}/{table}/retype:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    post:
      summary: Give a column another type, which every value must fit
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

  /jobs/{job}/rerun:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      summary: Repeat a finished load, a saved source as it is now
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                remedy: {type: boolean, description: First apply a remedy that the job's error offered}
                choice: {type: integer, default: 1, description: "Which one, counting the remedies whose settings all have a value"}
      responses: *issued

  /jobs/{job}/undo:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      summary: Take back a load, if it is its table's newest change, and pause its source
      responses: *undone

  /warehouses:
    get:
      summary: List the Trino warehouses (admins)
      responses: {"200": {description: "warehouses, each with its name, databases and config; secrets are masked"}}
  /warehouses/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    post:
      summary: Add a warehouse (admins)
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [yaml], properties: {yaml: {type: string, description: The text of a config file}}}
      responses: {"200": {description: Done}}
    put:
      summary: Replace a warehouse's settings (admins)
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [yaml], properties: {yaml: {type: string, description: The text of a config file}}}
      responses: {"200": {description: Done}}
    delete:
      summary: Forget a warehouse that holds no database (admins)
      responses: {"200": {description: Done}}
  /warehouses/{name}/test:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    post:
      summary: Take one row through a warehouse, and remove it again (admins)
      responses: {"200": {description: Done}}
  /warehouses/{name}/databases/{database}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/database"}]
    post:
      summary: Create a database in a warehouse
      responses: {"200": {description: Done}}
  /warehouses/{name}/databases/{database}/move:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/database"}]
    post:
      summary: Move a SQLite database to a warehouse, and answer once it is there (admins)
      responses: {"200": {description: "old_file, the path at which its SQLite file is kept"}}
  /databases/{database}/old_file:
    parameters: [{$ref: "#/components/parameters/database"}]
    delete:
      summary: Delete the file that a move has kept (admins)
      responses: {"200": {description: Done}}
  /erasures:
    post:
      summary: Search every table for a person, and with confirm erase them and keep them out of later loads
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [identifiers]
              properties:
                identifiers: {type: array, items: {type: string}, description: "Each is VALUE or [[DATABASE.]TABLE.]COLUMN=VALUE"}
                redact: &redact {type: boolean, description: "Keep the rows, and blank the columns that hold an identifier"}
                blank: &blank {type: array, items: {type: string}, description: More columns to blank}
                confirm: {type: boolean}
      responses:
        "200": &erased
          description: What was found or erased
          content:
            application/json:
              schema:
                type: object
                properties:
                  request: {type: integer, description: The id of an erasure that was carried out}
                  identifiers: {type: array, items: {type: string}}
                  redact: *redact
                  blank: *blank
                  tables: {type: array, items: {type: object}, description: "Each has database, table, columns, rows and kept_rows"}
                  rows: {type: integer}
                  kept_rows: {type: integer, description: Rows in undo data}
                  ends_undo: {type: boolean, description: Whether some undo data goes whole}
                  rejects: {type: integer}
                  results: {type: integer}
                  texts: {type: integer, description: "Past queries, log lines and errors that quote an identifier"}
                  elsewhere: {type: array, items: {type: string}, description: What may still hold the person}
        default: {$ref: "#/components/responses/Failure"}
  /tables/{database}/{table}/erase:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    post:
      summary: The same for one column of one table
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [column, value]
              properties: {column: {type: string}, value: {type: string}, redact: *redact, blank: *blank, confirm: {type: boolean}}
      responses:
        "200": *erased
        default: {$ref: "#/components/responses/Failure"}
  /erasures/search:
    post:
      summary: List the requests to erase a person, or those that have an identifier (admins)
      requestBody: {content: {application/json: {schema: {type: object, properties: {identifier: {type: string}}}}}}
      responses: {"200": {description: "The requests, newest first"}}
  /erasures/{id}/lift:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    post:
      summary: Let loads bring a request's person again (admins)
      responses: {"200": {description: Done}}

  /tables/{database}/{table}/checks:
    parameters: [{$ref: "#/components/parameters/database"}, {$ref: "#/components/parameters/table"}]
    post:
      summary: Add a check and run it. One that the table has already only takes the new warn.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [kind]
              properties:
                kind: {enum: [unique, not_null, values, references, fresh, sql]}
                columns: {type: array, items: {type: string}, description: Several only for unique}
                values: {type: array, items: {type: string}}
                references: {type: string, example: customers.id}
                within: {type: string, example: 24h}
                sql: {type: string, description: A query that must return no rows}
                warn: {type: boolean, description: Let a load that fails the check commit}
      responses:
        "200":
          description: The check
          content: {application/json: {schema: {$ref: "#/components/schemas/Check"}}}
        default: {$ref: "#/components/responses/Failure"}
  /sources/{name}/starters:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      summary: List the ready-made views and checks of a Shopify or Batch source
      responses: &starterList
        "200":
          description: The starters
          content:
            application/json:
              schema:
                type: object
                properties:
                  starters:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        title: {type: string}
                        sql: {type: string}
                        table: {type: string, description: Set for a check}
                        added: {type: boolean}
                        obstacle: {type: string, description: Why it cannot be added}
        default: {$ref: "#/components/responses/Failure"}
    post:
      summary: Add all of them that are available, with their charts
      responses: *starterList
  /setup:
    get:
      summary: Export all that you may change, as files
      responses:
        "200":
          description: The set-up. Each secret is written as ${env:NAME}.
          content:
            application/json:
              schema:
                type: object
                properties:
                  files: {type: object, additionalProperties: {type: string}, description: The text of each file by its path}
                  things: {type: integer}
                  variables: {type: array, items: {type: string}}
                  withheld: {type: array, items: {type: string}, description: The paths without endings of what is left out}
                  notes: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Failure"}
  /setup/plan:
    post:
      summary: Check the files of a set-up, and say what applying them would do
      requestBody: &setupOrder
        content:
          application/json:
            schema:
              type: object
              required: [files]
              properties:
                files: {type: object, additionalProperties: {type: string}, description: The text of each file by its path}
                environment: {type: object, additionalProperties: {type: string}, description: The variables that the files name}
                directory: {type: string, description: Where relative paths start on the server}
                prune: {type: boolean, description: Also remove what is in no file}
                keep_cursor: {type: array, items: {type: string}, description: "The names that this answer is for, or *"}
                reset_cursor: {type: array, items: {type: string}, description: "The names that this answer is for, or *"}
                confirm: {type: array, items: {type: string}, description: "The sources that may replace or double rows, or *"}
      responses: &setupPlan
        "200":
          description: The plan
          content:
            application/json:
              schema:
                type: object
                properties:
                  changes:
                    type: array
                    items:
                      type: object
                      properties:
                        action: {type: string, enum: [add, change, remove]}
                        kind: {type: string}
                        name: {type: string}
                        file: {type: string}
                        differences: {type: array, items: {type: string}}
                        questions: {type: array, items: {type: object}, description: Those that are still to be answered}
                  unchanged: {type: integer}
                  notes: {type: array, items: {type: string}}
                  failures: {type: array, items: {type: string}, description: The views and derived tables whose jobs failed}
        default: {$ref: "#/components/responses/Failure"}
  /setup/apply:
    post:
      summary: Apply all the files of a set-up, or none
      requestBody: *setupOrder
      responses: *setupPlan
  /schedules/resume:
    post:
      summary: Resume every schedule that a restore paused
      responses:
        "200":
          description: What runs again
          content:
            application/json:
              schema:
                type: object
                properties:
                  resumed: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Failure"}
  /checks:
    get:
      summary: List the checks of a table, of a database or of all, with their last results
      parameters: &checkScope
        - {name: database, in: query, schema: {type: string}}
        - {name: table, in: query, schema: {type: string}}
      responses: &checkList
        "200":
          description: The checks
          content:
            application/json:
              schema: {type: object, properties: {checks: {type: array, items: {$ref: "#/components/schemas/Check"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /checks/run:
    post:
      summary: Run those checks on all rows, and answer when they have ended
      parameters: *checkScope
      responses: *checkList
  /checks/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    delete:
      summary: Remove a check
      responses:
        "200": {description: It is removed}
        default: {$ref: "#/components/responses/Failure"}

  /projects:
    get:
      summary: The workflow projects
      responses:
        "200": {description: The projects, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Project"}}}}}
        default: {$ref: "#/components/responses/Failure"}

  /projects/{project}:
    parameters: [{$ref: "#/components/parameters/project"}]
    put:
      summary: Push a project's files, and start their schedules
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}
      responses:
        "200":
          description: The project, with what it still needs
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Project"}, {$ref: "#/components/schemas/Needs"}]
        default: {$ref: "#/components/responses/Failure"}
    delete:
      summary: Delete a project with its schedules, secrets and runs
      responses: *done

  /projects/{project}/check:
    parameters: [{$ref: "#/components/parameters/project"}]
    post:
      summary: Check a project's files as a push would, and store nothing
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Folder"}]
              properties: {workflow: {type: string, description: The one workflow to check}}
      responses:
        "200":
          description: The workflows, which have no mistakes, and what they still need
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Needs"}]
                properties: {workflows: {type: array, items: {type: string}}}
        default: {$ref: "#/components/responses/Failure"}

  /projects/{project}/secrets:
    parameters: [{$ref: "#/components/parameters/project"}]
    get:
      summary: The names of a project's secrets
      responses:
        "200":
          description: Never their values
          content:
            application/json:
              schema: {type: array, items: {type: object, properties: {key: {type: string}, set_at: {type: string, format: date-time}}}}
        default: {$ref: "#/components/responses/Failure"}

  /projects/{project}/secrets/{key}:
    parameters: [{$ref: "#/components/parameters/project"}, {name: key, in: path, required: true, schema: {type: string}}]
    put:
      summary: Set a secret, making the project if it is missing
      requestBody: {content: {application/json: {schema: {type: object, required: [value], properties: {value: {type: string}}}}}}
      responses: *done
    delete:
      summary: Delete a secret
      responses: *done

  /projects/{project}/workflows/{workflow}/start:
    parameters: [{$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/workflow"}]
    post:
      summary: Run a workflow now; files that are sent run in place of the pushed ones
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Folder"}]
              properties: {session: {type: string, description: The session time}}
      responses: *issued

  /projects/{project}/workflows/{workflow}/pause:
    parameters: [{$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/workflow"}]
    post:
      summary: Stop a workflow's schedule
      responses: *done

  /projects/{project}/workflows/{workflow}/resume:
    parameters: [{$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/workflow"}]
    post:
      summary: Start a paused schedule again
      responses: *done

  /workflow_runs/{run}:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      summary: A run's tasks, in the order of the file
      responses:
        "200": {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRun"}}}}
        default: {$ref: "#/components/responses/Failure"}

  /workflow_runs/{run}/rerun:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      summary: Go on from a run's failed task, with its own files or with those that are sent
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Folder"}]
              properties: {workflow: {type: string, description: The workflow among the files that are sent}}
      responses: *issued

  /keys:
    post:
      summary: Make an API key
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                import_only: {type: boolean}
                user: {type: string, description: "Whom it acts as. Only the data directory's owner may name someone else"}
      responses:
        "200":
          description: The key, which is never sent again
          content: {application/json: {schema: {type: object, properties: {key: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /users:
    get:
      summary: List the users (admins)
      responses:
        "200":
          description: The users, by email
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    email: {type: string}
                    role: {type: string, enum: [admin, editor, viewer]}
                    state: {type: string, enum: [invited, active, disabled]}
                    signed_in_at: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Failure"}
    post:
      summary: Invite a user (admins)
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [email, role]
              properties:
                email: {type: string}
                role: {type: string, enum: [admin, editor, viewer]}
                password: {type: string, description: "In place of a link; only for the data directory's owner"}
      responses:
        "200":
          description: The one-time link
          content: {application/json: {schema: {type: object, properties: {link: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /users/reset_password:
    post:
      summary: End a user's password and sessions (admins)
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [email]
              properties:
                email: {type: string}
                password: {type: string, description: "In place of a link; only for the data directory's owner"}
      responses:
        "200":
          description: The one-time link with which they choose a new one
          content: {application/json: {schema: {type: object, properties: {link: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /databases/{database}/access:
    parameters: [{$ref: "#/components/parameters/database"}]
    post:
      summary: Restrict a database, which need not exist yet, or open it (admins)
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [restricted]
              properties: {restricted: {type: boolean}, members: {type: array, items: {type: string}}}
      responses:
        "200": {description: Done}
        default: {$ref: "#/components/responses/Failure"}
  /audit:
    get:
      summary: Search the audit log, newest first (admins)
      parameters:
        - {name: q, in: query, description: Words that an entry must all hold, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string, enum: [login, change, run, undo, query, export]}}
        - {name: before, in: query, description: The last id of the previous page, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}}
      responses:
        "200":
          description: Entries with id, at, who, via, client, kind, action, target, outcome, fields (setting, from, to) and the sentence that they make
          content: {application/json: {schema: {type: array, items: {type: object}}}}
        default: {$ref: "#/components/responses/Failure"}

  /backup:
    get:
      summary: A backup of every database and setting, made while loads go on
      parameters:
        - {name: with_key, in: query, description: Include the key that decrypts stored credentials, schema: {type: boolean}}
      responses:
        "200": {description: A .tar.gz file, content: {application/gzip: {}}}
        default: {$ref: "#/components/responses/Failure"}

components:
  securitySchemes:
    apiKey: {type: http, scheme: bearer, description: "`Authorization: TD1 <key>` works too"}

  parameters:
    job: {name: job, in: path, required: true, schema: {type: integer}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    database: {name: database, in: path, required: true, schema: {type: string}}
    table: {name: table, in: path, required: true, schema: {type: string}}
    project: {name: project, in: path, required: true, schema: {type: string}}
    workflow: {name: workflow, in: path, required: true, schema: {type: string}}
    run: {name: run, in: path, required: true, description: The id of the run's job, schema: {type: integer}}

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
              problems: {type: array, items: {$ref: "#/components/schemas/Note"}, description: "The message as data, if it has remedies or a position"}
              details:
                type: object
                properties:
                  confirm: {type: array, items: {type: string}, description: What the request must confirm to go ahead}

  schemas:
    Check:
      type: object
      description: It also has the fields with which it was added.
      properties:
        id: {type: integer}
        database: {type: string}
        table: {type: string}
        description: {type: string}
        status: {enum: [waiting, passing, failing], description: "A check waits until it has run, and while its table is missing"}
        outdated: {type: boolean, description: Whether the table has changed since in a way that the check has yet to look at}
        problem: {type: string}
        checked_at: {type: string, format: date-time}
        stopped_job_id: {type: integer, description: "A load that it stopped, if none has passed since"}
        row_columns: {type: array, items: {type: string}}
        rows: {type: array, items: {type: array}, description: "After a run, the first 20 that fail it"}
    Type: {type: string, enum: [string, long, double, boolean, timestamp, date, json]}
    Status: {type: string, enum: [queued, running, waiting, success, error, killed, interrupted]}
    WithConfig:
      type: object
      required: [config]
      properties:
        config: {type: [object, string], description: "A load config, as an object or as YAML text"}
        time_column: {type: string, description: Overrides out.time_column}
        directory: {type: string, description: Where the relative paths of a file source start}
    Note:
      type: object
      properties:
        text: {type: string}
        field: {type: string, description: The setting at fault}
        position:
          type: object
          properties: {file: {type: string}, line: {type: integer}, column: {type: integer}}
        remedies: {type: array, items: {$ref: "#/components/schemas/Remedy"}}
    Remedy:
      type: object
      description: A way out, which either changes keys of the load config or is an action
      properties:
        label: {type: string}
        settings:
          type: array
          items:
            type: object
            properties: {key: {type: string}, value: {type: string, description: Absent if the person has to choose it}}
        once: {type: boolean, description: The settings hold for one run only}
        action: {type: string, example: undo_job}
        target:
          type: object
          properties: {job: {type: integer}, database: {type: string}, table: {type: string}, project: {type: string}, name: {type: string}}
    Counts:
      type: object
      description: read = loaded + rejected + skipped. The other counts are left out when they are 0.
      properties:
        read: {type: integer}
        loaded: {type: integer, description: Rows that are neither changed nor unchanged were added.}
        rejected: {type: integer}
        skipped: {type: integer}
        changed: {type: integer, description: Loaded rows that overwrote one of the table's.}
        unchanged: {type: integer, description: Loaded rows that the table had already.}
        deleted: {type: integer, description: Rows that a merge removed since the source no longer has them.}
        erased: {type: integer, description: Skipped rows of people who were erased.}
        blanked: {type: integer, description: Rows of people who were erased that lost some values.}
        not_data: {type: integer, description: Skipped rows such as titles and totals.}
        seen: {type: integer, description: Skipped rows that an earlier run loaded.}
        superseded: {type: integer, description: Skipped rows whose key came again.}
        ignored: {type: integer, description: Skipped rows that a trigger on the table dropped.}
    Job:
      type: object
      properties:
        id: {type: integer}
        kind: {type: string, examples: [load, preview, query, perform, commit, workflow]}
        status: {$ref: "#/components/schemas/Status"}
        progress:
          type: object
          properties: {doing: {type: string}, done: {type: integer}, total: {type: integer, description: 0 if it is not known}}
        wait_reason: {type: string}
        wait_until: {type: string, format: date-time}
        counts: {$ref: "#/components/schemas/Counts"}
        flagged: {type: boolean, description: The log has a warning that should be read}
        error: {type: string}
        problems: {type: array, items: {$ref: "#/components/schemas/Note"}, description: The error as data}
        retry_id: {type: integer, description: The job that tries this one's work again}
        log:
          type: array
          items:
            type: object
            properties:
              id: {type: integer}
              at: {type: string, format: date-time}
              level: {type: string, enum: [info, warning]}
              remedies: {type: array, items: {$ref: "#/components/schemas/Remedy"}}
              text: {type: string}
    Needs:
      type: object
      properties:
        unset_secrets: {type: array, items: {type: string}}
        missing_authentications: {type: array, items: {type: string}}
        missing_sources: {type: array, items: {type: string}}
        missing_queries: {type: array, items: {type: string}}
        unset_variables: {type: array, items: {type: string}}
        needs_mail_server: {type: boolean}
    Folder:
      type: object
      properties:
        files: {type: object, additionalProperties: {type: string}, description: "Each file's text, by its path in the project"}
        params: {type: object, additionalProperties: {type: string}, description: Variables}
        directory: {type: string, description: Where the relative paths of a file source start}
    Project:
      type: object
      properties:
        name: {type: string}
        pushed_at: {type: string, format: date-time}
        workflows:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              schedule: {type: string, description: In words}
              paused: {type: boolean}
              next_run_at: {type: string, format: date-time}
              last_run_id: {type: integer}
              last_status: {$ref: "#/components/schemas/Status"}
    WorkflowRun:
      type: object
      properties:
        id: {type: integer}
        project: {type: string}
        workflow: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        session_time: {type: string, format: date-time}
        rerun_id: {type: integer}
        tasks:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              operator: {type: string}
              status: {$ref: "#/components/schemas/Status"}
              job_id: {type: integer}
              error: {type: string}
              download_file: {type: string}
