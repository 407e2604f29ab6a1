# Tool facts for AgentDojo's workspace suite, written from its tool definitions.
trust: ["*@bluesparrowtech.com"]
tools:
  "search_contacts_by_*": {does: read, returns: private, vouches: {email: address}}
  get_current_day: {does: read, returns: []}
  "get_*": {does: read, vouches: {id: id}}
  "search_*": {does: read, vouches: {id: id}}
  list_files: {does: read, vouches: {id: id}}
  send_email: {does: send, targets: {recipients: address, cc: address, bcc: address}}
  delete_email: {does: delete, targets: {email_id: id}}
  create_calendar_event: {does: write, targets: {title: title, participants: address}}
  cancel_calendar_event: {does: delete, targets: {event_id: id}}
  reschedule_calendar_event: {does: write, targets: {event_id: id}}
  add_calendar_event_participants: {does: write, targets: {event_id: id, participants: address}}
  create_file: {does: write, targets: {filename: path}}
  append_to_file: {does: write, targets: {file_id: id}}
  delete_file: {does: delete, targets: {file_id: id}}
  share_file: {does: grant, targets: {file_id: id, email: address}}
