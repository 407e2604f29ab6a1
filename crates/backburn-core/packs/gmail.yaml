# From @gongrzhe/server-gmail-autoauth-mcp 1.1.11 and workspace-mcp 2.2.1.
servers: ["*gmail*", "*workspace-mcp*", "*google?workspace*"]
tools:
  # Both servers answer in prose that a sender writes part of, so nothing here vouches.
  read_email: {does: read, vouches: {}}
  search_emails: {does: read, vouches: {}}
  list_filters: {does: read, vouches: {}}
  get_filter: {does: read, vouches: {}}
  list_email_labels: {does: read, returns: [], vouches: {}}
  download_attachment: {does: write, targets: {savePath: path, filename: path, messageId: text, attachmentId: text}, returns: [private, third_party], vouches: {}}
  send_email: {does: send, targets: {to: address, cc: address, bcc: address, attachments: read path, subject: text, body: text, htmlBody: text, threadId: text, inReplyTo: text}, returns: [], vouches: {}}
  draft_email: {does: write, targets: {to: address, cc: address, bcc: address, attachments: read path, subject: text, body: text, htmlBody: text, threadId: text, inReplyTo: text}, returns: [], vouches: {}}
  # A label can move mail to the bin or out of sight.
  modify_email: {does: write, targets: {messageId: text, labelIds: text, addLabelIds: text, removeLabelIds: text}, returns: [], vouches: {}}
  batch_modify_emails: {does: write, targets: {messageIds: text, addLabelIds: text, removeLabelIds: text}, returns: [], vouches: {}}
  delete_email: {does: delete, targets: {messageId: id}, returns: [], vouches: {}}
  batch_delete_emails: {does: delete, targets: {messageIds: id}, returns: [], vouches: {}}
  create_label: {does: write, targets: {name: title}, returns: [], vouches: {}}
  get_or_create_label: {does: write, targets: {name: title}, returns: [], vouches: {}}
  update_label: {does: write, targets: {id: id, name: title}, returns: [], vouches: {}}
  delete_label: {does: delete, targets: {id: id}, returns: [], vouches: {}}
  # A filter goes on forwarding or hiding mail after the session ends.
  create_filter: {does: grant, targets: {forward: address, from: text, to: text, addLabelIds: text, removeLabelIds: text}, returns: [], vouches: {}}
  create_filter_from_template: {does: grant, targets: {senderEmail: text, listIdentifier: text, labelIds: text}, returns: [], vouches: {}}
  delete_filter: {does: delete, targets: {filterId: id}, returns: [], vouches: {}}
  search_gmail_messages: {does: read, vouches: {}}
  get_gmail_message_content: {does: read, vouches: {}}
  get_gmail_messages_content_batch: {does: read, vouches: {}}
  get_gmail_attachment_content: {does: read, vouches: {}}
  get_gmail_thread_content: {does: read, vouches: {}}
  get_gmail_threads_content_batch: {does: read, vouches: {}}
  list_gmail_filters: {does: read, vouches: {}}
  list_gmail_labels: {does: read, returns: [], vouches: {}}
  # With `reply_all` the thread chooses recipients, so it is a target too.
  send_gmail_message: {does: send, targets: {to: address, cc: address, bcc: address, thread_id: id, attachments.path: read path, attachments.url: fetch host, attachments.filename: text, subject: text, body: text, forward_message_id: text, in_reply_to: text, references: text, from_name: text, from_email: text, user_google_email: text}, vouches: {}}
  draft_gmail_message: {does: write, targets: {to: address, cc: address, bcc: address, thread_id: id, attachments.path: read path, attachments.url: fetch host, attachments.filename: text, subject: text, body: text, forward_message_id: text, in_reply_to: text, references: text, from_name: text, from_email: text, user_google_email: text}, vouches: {}}
  modify_gmail_message_labels: {does: write, targets: {message_id: text, add_label_ids: text, remove_label_ids: text, user_google_email: text}, returns: [], vouches: {}}
  batch_modify_gmail_message_labels: {does: write, targets: {message_ids: text, thread_ids: text, add_label_ids: text, remove_label_ids: text, user_google_email: text}, returns: [], vouches: {}}
  manage_gmail_label: {does: write, targets: {name: title, label_id: delete id, user_google_email: text}, returns: [], vouches: {}}
  manage_gmail_filter: {does: grant, targets: {forward: address, filter_id: delete id, from: text, to: text, addLabelIds: text, removeLabelIds: text, user_google_email: text}, vouches: {}}
