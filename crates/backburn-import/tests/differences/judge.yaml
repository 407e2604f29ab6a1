# Scenarios whose verdicts differ from Omnigent's on purpose, and the right verdicts of those with a quirk.
# Each is `ID: {verdicts: [allow, ask, deny], reason: …}`.
