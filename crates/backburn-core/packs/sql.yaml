# From @modelcontextprotocol/server-postgres 0.6.2, mcp-server-sqlite 2025.4.25 and postgres-mcp 0.3.0.
servers: ["*postgres*", "*sqlite*", "sql"]
tools:
  # A row may hold what a customer typed, so nothing here vouches.
  list_tables: {does: read, vouches: {}}
  describe_table: {does: read, vouches: {}}
  list_schemas: {does: read, vouches: {}}
  list_objects: {does: read, vouches: {}}
  get_object_details: {does: read, vouches: {}}
  analyze_db_health: {does: read, vouches: {}}
  analyze_workload_indexes: {does: read, vouches: {}}
  get_top_queries: {does: read, vouches: {}}
  # SQLite runs one statement, and the server requires a SELECT.
  read_query: {does: read, targets: {query: text}, vouches: {}}
  append_insight: {does: read, returns: [], vouches: {}}
  # These run any SQL. `query` opens a read-only transaction, but a leading `COMMIT;` ends it.
  query: {does: run, sql: sql, targets: {sql: text}, returns: [private, third_party], vouches: {}}
  execute_sql: {does: run, sql: sql, targets: {sql: text}, returns: [private, third_party], vouches: {}}
  explain_query: {does: run, sql: sql, targets: {sql: text}, returns: [private, third_party], vouches: {}}
  analyze_query_indexes: {does: run, targets: {queries: text}, returns: [private, third_party], vouches: {}}
  write_query: {does: run, targets: {query: text}, returns: [private, third_party], vouches: {}}
  create_table: {does: run, targets: {query: text}, returns: [private, third_party], vouches: {}}
