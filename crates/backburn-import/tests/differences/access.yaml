# Scenarios whose verdicts differ from Omnigent's on purpose, and the right verdicts of those with a quirk.
# Each is `ID: {verdicts: [allow, ask, deny], reason: …}`.
github/mcp-repo-forms:
  verdicts: [allow, allow, allow, allow]
  reason: "`owner` and `repo` are found at any depth, and here they name an allowed repository."
working_dir/git-dirs:
  verdicts: [deny, deny, deny, deny]
  reason: "`git --git-dir` brings in another repository's settings, so what it does can't be worked out."
working_dir/unreadable:
  verdicts: [deny, deny, deny, deny]
  reason: "A line that can't be parsed is refused, whatever words it holds."
working_dir/nesting-limit:
  verdicts: [allow, allow]
  reason: "`eval` is followed past four levels, and this line only runs `ls`."
safety/ask_on_os_tools/others:
  verdicts: [allow, ask, ask, allow, allow]
  reason: "A tool's name matches in any letter case and on any server."
github/mcp-link-in-body:
  verdicts: [allow]
  reason: "A link in an issue's text is not written to."
github/branch-glob:
  verdicts: [allow, allow]
  reason: "A branch may be a pattern."
github/missed-path:
  verdicts: [deny]
  reason: "git is recognised by its path too."
github/missed-keywords:
  verdicts: [deny, deny, deny, deny]
  reason: "Keywords, redirections and variables don't hide a forced push."
github/missed-gh-flags:
  verdicts: [deny, deny, deny]
  reason: "Options of `gh` are read in each form and place that it accepts."
github/missed-push-forms:
  verdicts: [deny, deny]
  reason: "A mirror push forces, and an alias given on the line is followed."
github/harmless-flagged:
  verdicts: [allow, allow, allow, allow]
  reason: "Substitutions, comments and redirections are understood, and a script in a file is left to the flow rule."
working_dir/missed:
  verdicts: [deny, deny, deny, deny, deny]
  reason: "Each of these changes directory."
working_dir/missed-allowed-dirs:
  verdicts: [deny, deny]
  reason: "A variable or `--work-tree` may lead out of the allowed folder."
working_dir/harmless-flagged:
  verdicts: [allow, allow, allow, allow, allow, allow]
  reason: "None of these changes directory."
