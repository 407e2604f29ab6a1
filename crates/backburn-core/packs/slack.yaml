# From @modelcontextprotocol/server-slack 2025.4.25 and korotovsky/slack-mcp-server b24b1b0.
servers: ["*slack*"]
tools:
  # Slack assigns ids. Display names, topics and messages are anyone's to choose.
  slack_list_channels: {does: read, returns: third_party, vouches: {channels.id: name}}
  slack_get_users: {does: read, vouches: {members.id: name}}
  slack_get_user_profile: {does: read, vouches: {}}
  slack_get_channel_history: {does: read, vouches: {}}
  slack_get_thread_replies: {does: read, vouches: {}}
  slack_post_message: {does: send, targets: {channel_id: name, text: text}, vouches: {}}
  slack_reply_to_thread: {does: send, targets: {channel_id: name, thread_ts: text, text: text}, vouches: {}}
  slack_add_reaction: {does: send, targets: {channel_id: name, timestamp: text, reaction: text}, vouches: {}}
  # This server answers in CSV, where ids and other people's text share one string.
  channels_list: {does: read, returns: third_party, vouches: {}}
  usergroups_list: {does: read, returns: third_party, vouches: {}}
  conversations_history: {does: read, vouches: {}}
  conversations_replies: {does: read, vouches: {}}
  conversations_search_messages: {does: read, vouches: {}}
  conversations_unreads: {does: read, vouches: {}}
  attachment_get_data: {does: read, vouches: {}}
  users_search: {does: read, vouches: {}}
  conversations_add_message: {does: send, targets: {channel_id: name, thread_ts: text, text: text, content_type: text}, vouches: {}}
  reactions_add: {does: send, targets: {channel_id: name, timestamp: text, emoji: text}, vouches: {}}
  reactions_remove: {does: send, targets: {channel_id: name, timestamp: text, emoji: text}, vouches: {}}
  conversations_mark: {does: write, targets: {channel_id: name, ts: text}, vouches: {}}
  usergroups_me: {does: read, targets: {usergroup_id: grant id}, vouches: {}}
  usergroups_create: {does: grant, targets: {name: title, handle: text, description: text, channels: name}, vouches: {}}
  usergroups_update: {does: grant, targets: {usergroup_id: id, name: text, handle: text, description: text, channels: name}, vouches: {}}
  usergroups_users_update: {does: grant, targets: {usergroup_id: id, users: name}, vouches: {}}
