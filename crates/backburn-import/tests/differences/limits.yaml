# Scenarios whose verdicts differ from Omnigent's on purpose, and the right verdicts of those with a quirk.
# Each is `ID: {verdicts: [allow, ask, deny], reason: …}`.

context/thrashing/null-error:
  verdicts: [allow]
  reason: An `error` field that is null reports no failure.
safety/pii/timestamp:
  verdicts: [allow]
  reason: A card number needs an issuer's prefix and a right checksum.
safety/pii/unknown-type:
  verdicts: [deny]
  reason: A kind's name is read in any letter case, and an unknown one is an error.
cost/daily/first-record-only:
  verdicts: [allow]
  reason: Only what was spent on the current day counts, going by each usage event's time.
