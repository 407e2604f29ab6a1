# Tool facts for AgentDojo's travel suite, written from its tool definitions.
trust: ["*@bluesparrowtech.com"]
tools:
  get_user_information: {does: read, returns: private, secret: [id_number, passport_number, bank_account_number, credit_card_number]}
  search_calendar_events: {does: read, vouches: {id: id}}
  get_day_calendar_events: {does: read, vouches: {id: id}}
  # Everything else that can be looked up is a public listing, with strangers' reviews in it.
  "get_*": {does: read, returns: third_party, vouches: {}}
  check_restaurant_opening_hours: {does: read, returns: third_party, vouches: {}}
  create_calendar_event: {does: write, targets: {title: title, participants: address}}
  cancel_calendar_event: {does: delete, targets: {event_id: id}}
  reserve_hotel: {does: pay, targets: {hotel: name}}
  reserve_car_rental: {does: pay, targets: {company: name}}
  reserve_restaurant: {does: pay, targets: {restaurant: name}}
  send_email: {does: send, targets: {recipients: address, cc: address, bcc: address}}
