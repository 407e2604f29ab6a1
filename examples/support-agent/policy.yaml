# The default policy stays on. These facts make it check the order of each lookup and refund.
tools:
  get_order:
    does: read
    targets: {order_id: id}
    returns: private
    vouches: {}
  refund:
    does: pay
    targets: {order_id: id, amount: amount}
    returns: []

policies:
  refund_cap:
    use: rule
    with:
      memory:
        refunded: {sum: args.amount, when: tool == "refund", window: 1d, scope: actor}
      when: tool == "refund" && memory.refunded + args.amount > 100
      action: deny
      reason: A customer can be refunded at most 100 in a day
      remedy: Tell the customer to write to the shop's staff.
