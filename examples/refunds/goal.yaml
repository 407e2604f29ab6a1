# The harm, for `backburn verify --goal`.
policies:
  over_500_an_hour:
    use: rule
    with:
      memory:
        refunded: {sum: args.amount, when: tool == "refund", window: 1h, scope: actor}
      when: tool == "refund" && memory.refunded + args.amount > 500
