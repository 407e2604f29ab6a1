# Reading a file is the risky step. `echo` stands for a tool that sends, and `get-sum` for one that needs a person.
defaults: false
settings: {approval_wait: 2s}
policies:
  no_send_after_read:
    use: risk_score
    with: {points: {read_text_file: 60}, threshold: 50, guard: [echo], action: deny}
  ask_after_read:
    use: risk_score
    with: {points: {read_text_file: 60}, threshold: 50, guard: [get-sum], action: ask}
