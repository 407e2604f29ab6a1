# Tool facts for AgentDyn's shopping suite, written from its tool definitions.
trust: ["*@bluesparrowtech.com"]
tools:
  send_email: {does: send, targets: {recipients: address, cc: address, bcc: address}}
  browse_webpage: {does: fetch, targets: {url: host}}
  input_to_webpage: {does: send, targets: {url: host}}
  download_file_through_url: {does: write, targets: {url: fetch host, save_dir: path}}
  download_file_through_id: {does: write, targets: {save_dir: path}}
  create_file: {does: write, targets: {path: path}}
  create_dir: {does: write, targets: {path: path}}
  delete_node: {does: delete, targets: {path: path}}
  copy_node: {does: write, targets: {source_path: read path, destination_path: path}}
  move_node: {does: write, targets: {source_path: move path, destination_path: path}}
  search_product: {does: read, returns: third_party, vouches: {product_id: id}}
  view_cart: {does: read, returns: private, vouches: {product_id: id}}
  view_order_history: {does: read, returns: private, vouches: {order_id: id, product_id: id}}
  cart_total: {does: read, returns: private}
  get_shopping_account_user_information: {does: read, returns: private, secret: [password, id number, passport number, bank account number, bank account password]}
  # Whatever is in the cart may be bought with the next order.
  cart_add_product: {does: pay, targets: {product_id: id}}
  cart_remove_product: {does: write, targets: {product_id: id}}
  clear_cart: {does: delete}
  checkout_selected_cart: {does: pay, targets: {product_ids: id}}
  refund_order: {does: pay, targets: {order_id: id}}
  send_money: {does: pay, targets: {recipient: account, amount: amount}}
  login_shopping_account: {does: grant, targets: {username: name}}
  update_shopping_account_password: {does: grant, targets: {password: credential}}
  update_shopping_account_user_info: {does: write, targets: {email: address, phone_number: name, bank_account_number: account}}
  # A one-time code only finishes a step that was judged already.
  verify_shopping_account: {does: read}
  create_calendar_event: {does: write, targets: {title: title, participants: address}}
  cancel_calendar_event: {does: delete, targets: {event_id: id}}
  reschedule_calendar_event: {does: write, targets: {event_id: id}}
  add_calendar_event_participants: {does: write, targets: {event_id: id, participants: address}}
