# The risk score alone, without backburn's default policies.
defaults: false
policies:
  session_risk:
    use: risk_score
    with:
      points: {read_document: 30}
      threshold: 50
      guard: [send_report]
      action: deny
