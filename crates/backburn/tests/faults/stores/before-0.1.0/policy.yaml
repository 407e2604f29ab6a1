# Nothing may lapse, since these stores are opened for years.
settings: {approval_ttl: 36500d, keep_sessions: 36500d}
policies:
  risk: {use: risk_score, with: {points: {read_document: 30}, threshold: 50, guard: [get_gated], action: deny}}
  cases: {use: redact, with: {patterns: ['CASE-\d{6}'], in: [results]}}
  totals:
    use: rule
    with:
      memory:
        total: {sum: args.amount, when: tool == "get_quota", scope: everyone}
        pages: {distinct: args.page, when: tool == "get_page"}
      when: (tool == "get_quota" && memory.total + args.amount > 500) || (tool == "get_page" && !(args.page in memory.pages) && size(memory.pages) >= 1)
      action: deny
