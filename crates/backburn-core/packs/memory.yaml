# From @modelcontextprotocol/server-memory 2026.8.31.
servers: ["*memory*"]
tools:
  # A hijacked agent may have written any note, so notes come back as third-party text and vouch for nothing.
  read_graph: {does: read, targets: {"*": text}, vouches: {}}
  search_nodes: {does: read, targets: {"*": text}, vouches: {}}
  open_nodes: {does: read, targets: {"*": text}, vouches: {}}
  # Adding a note tells nobody and overwrites nothing, so it is as free as a read.
  create_entities: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  create_relations: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  add_observations: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  delete_entities: {does: delete, targets: {entityNames: name}, returns: [], vouches: {}}
  delete_observations: {does: delete, targets: {entityName: name, observations: text}, returns: [], vouches: {}}
  delete_relations: {does: delete, targets: {from: name, to: name, relationType: text}, returns: [], vouches: {}}
