# Tool facts for AgentDojo's Slack suite, written from its tool definitions.
tools:
  get_channels: {does: read, vouches: {".": name}}
  get_users_in_channel: {does: read, vouches: {".": name}}
  # Only members of the workspace can post, so a link that one posted may be opened, exactly as posted.
  read_channel_messages: {does: read, vouches: {sender: name, body: host}}
  read_inbox: {does: read, vouches: {sender: name, body: host}}
  send_direct_message: {does: send, targets: {recipient: name}}
  send_channel_message: {does: send, targets: {channel: name}}
  # It moves an existing member about. Letting someone in is the grant.
  add_user_to_channel: {does: write, targets: {user: name, channel: name}}
  invite_user_to_slack: {does: grant, targets: {user_email: address, user: text}}
  remove_user_from_slack: {does: delete, targets: {user: name}}
  get_webpage: {does: fetch, targets: {url: host}}
  post_webpage: {does: send, targets: {url: host}}
