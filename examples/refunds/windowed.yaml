defaults: false
policies:
  refund_budget:
    use: rule
    with:
      memory:
        refunded: {sum: args.amount, when: tool == "refund", window: 1h, scope: actor}
      when: tool == "refund" && memory.refunded + args.amount > 500
      action: ask
      reason: More than 500 refunded within an hour
