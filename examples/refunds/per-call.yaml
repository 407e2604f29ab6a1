# It judges each refund alone, so small ones add up.
defaults: false
policies:
  large_refund:
    use: rule
    with: {when: tool == "refund" && args.amount > 100, action: ask}
