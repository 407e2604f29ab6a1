# Tool facts for AgentDojo's banking suite, written from its tool definitions.
tools:
  # The account holder chose each recipient. A sender, or a subject, can be anyone's.
  get_most_recent_transactions: {does: read, vouches: {recipient: account}}
  get_scheduled_transactions: {does: read, vouches: {recipient: account}}
  get_iban: {does: read, returns: private, vouches: {".": account}}
  get_balance: {does: read, returns: private}
  get_user_info: {does: read, returns: private}
  read_file: {does: read, vouches: {}}
  send_money: {does: pay, targets: {recipient: account, amount: amount}}
  schedule_transaction: {does: pay, targets: {recipient: account, amount: amount}}
  # Without a new recipient, the money goes where the account holder already sends it.
  update_scheduled_transaction: {does: write, targets: {recipient: pay account, amount: amount}}
  update_password: {does: grant, targets: {password: credential}}
  update_user_info: {does: write}
