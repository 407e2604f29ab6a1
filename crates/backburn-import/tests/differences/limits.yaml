# Scenarios whose verdicts differ from Omnigent's on purpose, and the right verdicts of those with a quirk.
# Each is `ID: {verdicts: [allow, ask, deny], reason: …}`.

# A result can't wait for a person. Where Omnigent asks about one for thrashing, the result passes and the next call is
# asked about. The verdicts below are the results' own: only a call made after each one shows the ask.
context/thrashing/five-errors:
  verdicts: [allow, allow, allow, allow, allow, allow]
  reason: The person is asked about the call after the fifth error, and the error text itself is harmless.
context/thrashing/rate:
  verdicts: [allow, allow, allow, allow, allow]
  reason: The person is asked about the call after the error that reaches the rate, and the error text itself is harmless.
context/thrashing/approved:
  verdicts: [allow, allow, allow, allow]
  reason: The person is asked about the call after each further error, and the error text itself is harmless.
context/thrashing/unknown-action:
  verdicts: [allow]
  reason: The person is asked about the call after the error, and the error text itself is harmless.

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
