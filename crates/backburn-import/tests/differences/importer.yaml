# Scenarios whose verdicts differ from Omnigent's on purpose, and the right verdicts of those with a quirk.
risk_score/mcp-suffix:
  verdicts: [allow, allow, deny, allow, allow, deny]
  reason: Tool names ignore letter case, so `Send_Report` is guarded too.
risk_score/label-not-found:
  verdicts: [allow, allow, allow, deny]
  reason: A label also counts in a list, and as a line of plain text.
risk_score/label-depth-limit:
  verdicts: [allow, deny, allow, deny]
  reason: A label counts at any depth.
risk_score/actor-offset:
  verdicts: [allow, deny, deny, deny]
  reason: A session keeps the highest starting score of its actors, so a change of actor can't lower it.
google/gdrive/no-write-down:
  verdicts: [allow, allow, deny, allow, deny, allow, deny, allow]
  reason: A confidential read counts once it is allowed, since its result may never be reported.

risk_score/label-inside-text-block:
  verdicts: [allow, deny]
  reason: JSON inside a text block is searched for labels.
risk_score/label-negative:
  verdicts: [allow, allow, deny, allow, deny]
  reason: Nothing lowers a score, and the import names negative points as not carried over.
risk_score/guarded-tools-scalar:
  verdicts: [allow, allow, deny]
  reason: One name in place of a list is read as a list of that name.
google/gdrive/nested-id:
  verdicts: [allow, deny]
  reason: Only the new file's own id becomes writable, not its folder's.
google/gdrive/write-down-ask-weakens:
  verdicts: [deny, allow, deny]
  reason: A forbidden write stays denied after a confidential read.
google/gmail/quoted-false:
  verdicts: [deny]
  reason: A quoted `"false"` is false.
cel/boolean:
  verdicts: [deny, allow]
  reason: A bare condition denies when it is true, and the import says so.
cel/unknown-verdict:
  verdicts: [deny]
  reason: An unknown result denies, and the import says so.
cel/missing-field:
  verdicts: [allow, deny, deny]
  reason: A test of a missing argument is false, so leaving one out can't pass an allow-list.
cel/type-mismatch:
  verdicts: [allow, deny, deny]
  reason: An evaluation error denies.
cel/huge-integer:
  verdicts: [deny, deny]
  reason: A large integer in the event does not switch the policy off.
