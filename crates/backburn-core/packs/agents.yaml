# The coding agents' own tools. From Claude Code 2.1.358, Codex CLI 0.177.4, Gemini CLI 0.72.0 and Copilot CLI 1.0.102,
# and from Cursor's documentation. Where two clients share a name, the entry has the arguments of both.
servers: [claude-code, codex, gemini-cli, copilot-cli, cursor]
tools:
  # Shell lines, and typing into a running shell.
  Bash: {does: run, shell: command, targets: {description: text}, vouches: {}}
  Monitor: {does: run, shell: command, targets: {description: text, ws.url: fetch host}, vouches: {}}
  Shell: {does: run, shell: command, targets: {description: text}, vouches: {}}
  bash: {does: run, shell: command, targets: {description: text}, vouches: {}}
  run_shell_command: {does: run, shell: command, targets: {description: text}, vouches: {}}
  # Nothing says which program reads this input, or the language is not the POSIX shell's.
  write_bash: {does: run, targets: {input: text}, vouches: {}}
  write_stdin: {does: run, targets: {chars: text}, vouches: {}}
  write_powershell: {does: run, targets: {input: text}, vouches: {}}
  PowerShell: {does: run, vouches: {}}
  powershell: {does: run, vouches: {}}
  Workflow: {does: run, vouches: {}}
  # A remote agent is out of the hooks' sight.
  RemoteTrigger: {does: run, vouches: {}}

  # Reading files. Whoever wrote a file chose its name and content, so nothing here vouches.
  Read: {does: read, targets: {file_path: path, path: path}, vouches: {}}
  read_file: {does: read, targets: {file_path: path}, vouches: {}}
  read_many_files: {does: read, targets: {include: path, exclude: text}, vouches: {}}
  view: {does: read, targets: {path: path}, vouches: {}}
  view_image: {does: read, targets: {path: path}, vouches: {}}
  Grep: {does: read, targets: {path: read path, file_path: read path, pattern: text, glob: text}, vouches: {}}
  grep: {does: read, targets: {path: read path, paths: read path, pattern: text, glob: text}, vouches: {}}
  grep_search: {does: read, targets: {dir_path: read path, pattern: text, include_pattern: text, exclude_pattern: text}, vouches: {}}
  Glob: {does: read, targets: {path: path, pattern: text}, vouches: {}}
  glob: {does: read, targets: {path: path, paths: path, dir_path: path, pattern: text}, vouches: {}}
  list_directory: {does: read, targets: {dir_path: path, ignore: text}, vouches: {}}
  session_store_sql: {does: read, targets: {"*": text}, vouches: {}}
  LSP: {does: read, targets: {filePath: path}, vouches: {}}
  lsp: {does: read, targets: {file: path}, vouches: {}}

  # Changing files. An edit's result shows the lines around it.
  Write: {does: write, targets: {file_path: path, path: path, content: text, contents: text}, returns: [], vouches: {}}
  write_file: {does: write, targets: {file_path: path, content: text}, returns: [], vouches: {}}
  create: {does: write, targets: {path: path, file_text: text}, returns: [], vouches: {}}
  Edit: {does: write, targets: {file_path: path, old_string: text, new_string: text}, returns: [private, third_party], vouches: {}}
  replace: {does: write, targets: {file_path: path, instruction: text, old_string: text, new_string: text}, returns: [private, third_party], vouches: {}}
  edit: {does: write, targets: {path: path, old_str: text, new_str: text}, returns: [], vouches: {}}
  str_replace_editor: {does: write, targets: {path: path, command: text, file_text: text, old_str: text, new_str: text}, returns: [private, third_party], vouches: {}}
  NotebookEdit: {does: write, targets: {notebook_path: path, new_source: text}, returns: [private, third_party], vouches: {}}
  apply_patch: {does: write, patch: command, returns: [], vouches: {}}
  Delete: {does: delete, targets: {file_path: path, path: path}, returns: [], vouches: {}}

  # The web. A link that a search returned may be followed as it stands.
  WebFetch: {does: fetch, targets: {url: host, prompt: text}, returns: third_party, vouches: {}}
  web_fetch: {does: fetch, targets: {url: host, prompt: host}, returns: third_party, vouches: {}}
  WebSearch: {does: read, targets: {query: text, allowed_domains: text, blocked_domains: text}, returns: third_party, vouches: {"*": host, ".": host}}
  web_search: {does: read, targets: {query: text}, returns: third_party, vouches: {"*": host, ".": host}}
  google_web_search: {does: read, targets: {query: text}, returns: third_party, vouches: {"*": host, ".": host}}
  Artifact: {does: send, targets: {file_path: read path, file_paths: read path, out_dir: write path}, vouches: {}}

  # The resources of MCP servers.
  ListMcpResourcesTool: {does: read, vouches: {}}
  ReadMcpResourceTool: {does: read, vouches: {}}
  ReadMcpResourceDirTool: {does: read, vouches: {}}
  list_mcp_resources: {does: read, vouches: {}}
  list_mcp_resource_templates: {does: read, vouches: {}}
  read_mcp_resource: {does: read, vouches: {}}

  # Bookkeeping: plans, lists, questions, skills, sub-agents and background tasks. The calls that follow are judged.
  Agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  AskUserQuestion: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  BashOutput: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  CronDelete: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  CronList: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  EnterPlanMode: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  EnterWorktree: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  ExitPlanMode: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  KillShell: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  ListAgents: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  ProposeGoal: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  PushNotification: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  ReadNotifications: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  RefreshMcpTools: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  ReportFindings: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  SendMessage: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  Skill: {does: read, targets: {skill: read skill, "*": text}, returns: [], vouches: {}}
  StructuredOutput: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  Task: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TaskCreate: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TaskGet: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TaskList: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TaskOutput: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TaskStop: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TaskUpdate: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  TodoWrite: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  ToolSearch: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  activate_skill: {does: read, targets: {name: read skill, "*": text}, returns: [], vouches: {}}
  ask_user: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  close_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  complete_task: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  create_goal: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  enter_plan_mode: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  exit_plan_mode: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  fetch_copilot_cli_documentation: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  get_goal: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  get_internal_docs: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  invoke_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  list_agent_models: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  list_agents: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  list_background_processes: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  list_bash: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  list_powershell: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  read_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  read_background_output: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  read_bash: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  read_powershell: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  report_intent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  request_user_input: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  resume_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  send_input: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  skill: {does: read, targets: {skill: read skill, "*": text}, returns: [], vouches: {}}
  spawn_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  sql: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  stop_bash: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  stop_powershell: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  task: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  task_complete: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tool_search: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tracker_add_dependency: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tracker_create_task: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tracker_get_task: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tracker_list_tasks: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tracker_update_task: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  tracker_visualize: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  update_goal: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  update_plan: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  update_todo: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  update_topic: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  wait_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  write_agent: {does: read, targets: {"*": text}, returns: [], vouches: {}}
  write_todos: {does: read, targets: {"*": text}, returns: [], vouches: {}}

  # A scheduled prompt comes back looking like the person's, and a removed worktree takes its changes with it.
  CronCreate: {does: run, targets: {prompt: text}, returns: [], vouches: {}}
  ScheduleWakeup: {does: run, targets: {prompt: text, reason: text}, returns: [], vouches: {}}
  ExitWorktree: {does: write, returns: [], vouches: {}}
