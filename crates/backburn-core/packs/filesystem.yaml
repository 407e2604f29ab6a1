# From @modelcontextprotocol/server-filesystem 2026.8.31.
servers: ["*filesystem*", "files", "fs"]
tools:
  # Whoever wrote a file chose its name and content, so nothing here vouches.
  read_file: {does: read, targets: {path: path}, vouches: {}}
  read_text_file: {does: read, targets: {path: path}, vouches: {}}
  read_media_file: {does: read, targets: {path: path}, vouches: {}}
  list_directory: {does: read, targets: {path: path}, vouches: {}}
  list_directory_with_sizes: {does: read, targets: {path: path}, vouches: {}}
  get_file_info: {does: read, targets: {path: path}, vouches: {}}
  read_multiple_files: {does: read, targets: {paths: path}, vouches: {}}
  directory_tree: {does: read, targets: {path: path, excludePatterns: text}, vouches: {}}
  search_files: {does: read, targets: {path: path, pattern: text, excludePatterns: text}, vouches: {}}
  list_allowed_directories: {does: read, returns: [], vouches: {}}
  write_file: {does: write, targets: {path: path, content: text}, returns: [], vouches: {}}
  # The result is a diff, which shows the lines around each edit.
  edit_file: {does: write, targets: {path: path, oldText: text, newText: text}, returns: [private, third_party], vouches: {}}
  create_directory: {does: write, targets: {path: path}, returns: [], vouches: {}}
  move_file: {does: write, targets: {source: move path, destination: path}, returns: [], vouches: {}}
