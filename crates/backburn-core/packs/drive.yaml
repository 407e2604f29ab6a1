# From @modelcontextprotocol/server-gdrive 2025.1.14 and workspace-mcp 2.2.1.
servers: ["*gdrive*", "drive", "*google?drive*", "*workspace-mcp*", "*google?workspace*"]
tools:
  # Anyone can share a file, under any name, and both servers answer in prose. So nothing here vouches.
  search: {does: read, vouches: {}}
  search_drive_files: {does: read, vouches: {}}
  list_drive_items: {does: read, vouches: {}}
  get_drive_file_content: {does: read, vouches: {}}
  get_drive_file_download_url: {does: read, vouches: {}}
  get_drive_file_permissions: {does: read, vouches: {}}
  get_drive_shareable_link: {does: read, vouches: {}}
  check_drive_file_public_access: {does: read, vouches: {}}
  # A folder may be a stranger's, who sees what is put in it.
  create_drive_folder: {does: write, targets: {folder_name: title, parent_folder_id: id, user_google_email: text}, vouches: {}}
  create_drive_file: {does: write, targets: {file_name: title, folder_id: id, content: text, fileUrl: fetch host, user_google_email: text}, vouches: {}}
  import_to_google_doc: {does: write, targets: {file_name: title, folder_id: id, content: text, file_path: read path, file_url: fetch host, user_google_email: text}, vouches: {}}
  import_to_google_sheets: {does: write, targets: {file_name: title, folder_id: id, content: text, file_path: read path, file_url: fetch host, user_google_email: text}, vouches: {}}
  import_to_google_slides: {does: write, targets: {file_name: title, folder_id: id, content: text, file_path: read path, file_url: fetch host, user_google_email: text}, vouches: {}}
  copy_drive_file: {does: write, targets: {file_id: id, parent_folder_id: id, new_name: text, user_google_email: text}, vouches: {}}
  update_drive_file: {does: write, targets: {file_id: id, add_parents: id, remove_parents: id, name: text, description: text, content: text, file_path: read path, file_url: fetch host, user_google_email: text}, vouches: {}}
  # Either can open a file to anyone with the link.
  manage_drive_access: {does: grant, targets: {file_id: id, share_with: address, recipients.email: address, recipients.domain: host, new_owner_email: address, email_message: text, user_google_email: text}, public: true, vouches: {}}
  set_drive_file_permissions: {does: grant, targets: {file_id: id, user_google_email: text}, public: true, vouches: {}}
