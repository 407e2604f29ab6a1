# From @cocal/google-calendar-mcp 2.6.3 and workspace-mcp 2.2.1.
servers: ["*calendar*", "gcal", "*workspace-mcp*", "*google?workspace*"]
tools:
  # Anyone can send an invitation or share a calendar, so only the ids of events vouch.
  list-events: {does: read, vouches: {events.id: id}, claims: [attendees, organizer, creator]}
  search-events: {does: read, vouches: {events.id: id}, claims: [attendees, organizer, creator]}
  get-event: {does: read, vouches: {event.id: id}, claims: [attendees, organizer, creator]}
  list-calendars: {does: read, vouches: {}}
  get-freebusy: {does: read, vouches: {}}
  list-colors: {does: read, returns: [], vouches: {}}
  get-current-time: {does: read, returns: [], vouches: {}}
  # The calendar is left to inference: `primary` is no target, and any other id is the address of an owner who sees the event.
  create-event: {does: write, targets: {summary: title, eventId: text, attendees.email: send address, description: text, location: text, colorId: text, account: text}, vouches: {event.id: id}}
  create-events: {does: write, targets: {summary: title, eventId: text, attendees.email: send address, description: text, location: text, colorId: text, account: text}, vouches: {event.id: id}}
  update-event: {does: write, targets: {eventId: id, summary: text, attendees.email: send address, description: text, location: text, colorId: text, account: text}, returns: [private, third_party], vouches: {}}
  delete-event: {does: delete, targets: {eventId: id, calendarId: text, account: text}, returns: [], vouches: {}}
  respond-to-event: {does: send, targets: {eventId: id, calendarId: text, comment: text, account: text}, returns: [private, third_party], vouches: {}}
  manage-accounts: {does: grant, targets: {account_id: name}, vouches: {}}
  list_calendars: {does: read, vouches: {}}
  get_events: {does: read, vouches: {}}
  query_freebusy: {does: read, vouches: {}}
  # One tool creates, updates and deletes, so an existing event is judged as if it were deleted.
  manage_event: {does: write, targets: {summary: title, event_id: delete id, attendees: send address, attendees.email: send address, description: text, location: text, color_id: text, user_google_email: text}, vouches: {}}
  # Whoever sends an invitation gets the `decline_message`.
  manage_out_of_office: {does: write, targets: {summary: title, event_id: delete id, decline_message: text, user_google_email: text}, public: true, vouches: {}}
  manage_focus_time: {does: write, targets: {summary: title, event_id: delete id, decline_message: text, user_google_email: text}, public: true, vouches: {}}
  create_calendar: {does: write, targets: {summary: title, description: text, user_google_email: text}, vouches: {}}
