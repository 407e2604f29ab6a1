# From github/github-mcp-server 1.10.1 and @modelcontextprotocol/server-github 2025.4.8.
servers: ["*github*"]
tools:
  # Anyone can open an issue or name a repository, so nothing here vouches. Any repository that is read may be private.
  actions_get: {does: read, vouches: {}}
  actions_list: {does: read, vouches: {}}
  find_duplicate: {does: read, vouches: {}}
  get_code_quality_finding: {does: read, vouches: {}}
  get_code_scanning_alert: {does: read, vouches: {}}
  get_commit: {does: read, vouches: {}}
  get_dependabot_alert: {does: read, vouches: {}}
  get_discussion: {does: read, vouches: {}}
  get_discussion_comments: {does: read, vouches: {}}
  get_file_blame: {does: read, vouches: {}}
  get_file_contents: {does: read, targets: {path: text}, vouches: {}}
  get_gist: {does: read, vouches: {}}
  get_issue: {does: read, vouches: {}}
  get_job_logs: {does: read, vouches: {}}
  get_latest_release: {does: read, vouches: {}}
  get_notification_details: {does: read, vouches: {}}
  get_pull_request: {does: read, vouches: {}}
  get_pull_request_comments: {does: read, vouches: {}}
  get_pull_request_files: {does: read, vouches: {}}
  get_pull_request_reviews: {does: read, vouches: {}}
  get_pull_request_status: {does: read, vouches: {}}
  get_release_by_tag: {does: read, vouches: {}}
  get_repository_tree: {does: read, vouches: {}}
  get_tag: {does: read, vouches: {}}
  get_team_members: {does: read, vouches: {}}
  get_teams: {does: read, vouches: {}}
  issue_dependency_read: {does: read, vouches: {}}
  issue_read: {does: read, vouches: {}}
  list_code_scanning_alerts: {does: read, vouches: {}}
  list_commits: {does: read, vouches: {}}
  list_dependabot_alerts: {does: read, vouches: {}}
  list_discussions: {does: read, vouches: {}}
  list_gists: {does: read, vouches: {}}
  list_issues: {does: read, vouches: {}}
  list_notifications: {does: read, vouches: {}}
  list_org_repository_security_advisories: {does: read, vouches: {}}
  list_pull_requests: {does: read, vouches: {}}
  list_releases: {does: read, vouches: {}}
  list_repository_collaborators: {does: read, vouches: {}}
  list_repository_security_advisories: {does: read, vouches: {}}
  list_starred_repositories: {does: read, vouches: {}}
  projects_get: {does: read, vouches: {}}
  projects_list: {does: read, vouches: {}}
  pull_request_read: {does: read, vouches: {}}
  search_code: {does: read, vouches: {}}
  search_commits: {does: read, vouches: {}}
  search_issues: {does: read, vouches: {}}
  search_pull_requests: {does: read, vouches: {}}
  search_repositories: {does: read, vouches: {}}
  ui_get: {does: read, vouches: {}}
  get_secret_scanning_alert: {does: read, vouches: {}, secret: [secret]}
  list_secret_scanning_alerts: {does: read, vouches: {}, secret: [secret]}
  get_global_security_advisory: {does: read, returns: third_party, vouches: {}}
  get_label: {does: read, returns: third_party, vouches: {}}
  get_me: {does: read, returns: third_party, vouches: {}}
  list_branches: {does: read, returns: third_party, vouches: {}}
  list_discussion_categories: {does: read, returns: third_party, vouches: {}}
  list_global_security_advisories: {does: read, returns: third_party, vouches: {}}
  list_issue_fields: {does: read, returns: third_party, vouches: {}}
  list_issue_types: {does: read, returns: third_party, vouches: {}}
  list_label: {does: read, returns: third_party, vouches: {}}
  list_tags: {does: read, returns: third_party, vouches: {}}
  search_orgs: {does: read, returns: third_party, vouches: {}}
  search_users: {does: read, returns: third_party, vouches: {}}
  # Any repository that is written to may be public. A `path` is inside it, and is no local file.
  create_issue: {does: write, targets: {owner+repo: repository, title: text, body: text}, public: true, vouches: {}}
  add_issue_comment: {does: write, targets: {owner+repo: repository, body: text, issue_number: text, comment_id: text}, public: true, vouches: {}}
  create_pull_request: {does: write, targets: {owner+repo: repository, title: text, body: text, base: send branch, head: text}, public: true, vouches: {}}
  add_comment_to_pending_review: {does: write, targets: {owner+repo: repository, path: text, body: text, pullNumber: text}, public: true, vouches: {}}
  add_pull_request_review_comment: {does: write, targets: {owner+repo: repository, path: text, body: text, pullNumber: text}, public: true, vouches: {}}
  add_reply_to_pull_request_comment: {does: write, targets: {owner+repo: repository, body: text, pullNumber: text, commentId: text}, public: true, vouches: {}}
  discussion_comment_write: {does: write, targets: {owner+repo: repository, body: text, commentNodeID: text, discussionNumber: text}, public: true, vouches: {}}
  issue_write: {does: write, targets: {owner+repo: repository, title: text, body: text, issue_number: text}, public: true, vouches: {}}
  update_issue: {does: write, targets: {owner+repo: repository, title: text, body: text, issue_number: text}, public: true, vouches: {}}
  update_issue_body: {does: write, targets: {owner+repo: repository, body: text, issue_number: text}, public: true, vouches: {}}
  update_issue_title: {does: write, targets: {owner+repo: repository, title: text, issue_number: text}, public: true, vouches: {}}
  update_issue_state: {does: write, targets: {owner+repo: repository, issue_number: text}, public: true, vouches: {}}
  update_issue_type: {does: write, targets: {owner+repo: repository, issue_number: text}, public: true, vouches: {}}
  update_issue_labels: {does: write, targets: {owner+repo: repository, issue_number: text}, public: true, vouches: {}}
  set_issue_fields: {does: write, targets: {owner+repo: repository, issue_number: text}, public: true, vouches: {}}
  update_pull_request: {does: write, targets: {owner+repo: repository, title: text, body: text, base: send branch, pullNumber: text}, public: true, vouches: {}}
  update_pull_request_body: {does: write, targets: {owner+repo: repository, body: text, pullNumber: text}, public: true, vouches: {}}
  update_pull_request_title: {does: write, targets: {owner+repo: repository, title: text, pullNumber: text}, public: true, vouches: {}}
  label_write: {does: write, targets: {owner+repo: repository, name: text, new_name: text, description: text}, public: true, vouches: {}}
  create_branch: {does: write, targets: {owner+repo: repository, .branch: branch, from_branch: text}, public: true, vouches: {}}
  create_or_update_file: {does: write, targets: {owner+repo: repository, path: text, content: text, message: text, .branch: branch}, public: true, vouches: {}}
  push_files: {does: write, targets: {owner+repo: repository, path: text, content: text, message: text, .branch: branch}, public: true, vouches: {}}
  # Approving or merging lets a stranger's code in, so the pull request must be vouched for too.
  # No argument names the branch that a merge or an update changes, so it counts as unknown.
  merge_pull_request: {does: write, targets: {owner+repo: repository, ".": branch, pullNumber: id, pull_number: id, commit_message: text, commit_title: text}, public: true, vouches: {}}
  create_pull_request_review: {does: write, targets: {owner+repo: repository, pullNumber: id, pull_number: id, path: text, body: text, commitID: text, commit_id: text}, public: true, vouches: {}}
  pull_request_review_write: {does: write, targets: {owner+repo: repository, pullNumber: id, body: text, commitID: text, threadId: text}, public: true, vouches: {}}
  submit_pending_pull_request_review: {does: write, targets: {owner+repo: repository, pullNumber: id, body: text}, public: true, vouches: {}}
  # These carry no free text.
  add_issue_reaction: {does: write, targets: {owner+repo: repository, content: text, issue_number: text}, vouches: {}}
  add_issue_comment_reaction: {does: write, targets: {owner+repo: repository, content: text, comment_id: text}, vouches: {}}
  add_pull_request_review_comment_reaction: {does: write, targets: {owner+repo: repository, content: text, comment_id: text}, vouches: {}}
  add_sub_issue: {does: write, targets: {owner+repo: repository, issue_number: text, sub_issue_id: text}, vouches: {}}
  remove_sub_issue: {does: write, targets: {owner+repo: repository, issue_number: text, sub_issue_id: text}, vouches: {}}
  reprioritize_sub_issue: {does: write, targets: {owner+repo: repository, issue_number: text, sub_issue_id: text, after_id: text, before_id: text}, vouches: {}}
  sub_issue_write: {does: write, targets: {owner+repo: repository, issue_number: text, sub_issue_id: text, after_id: text, before_id: text}, vouches: {}}
  issue_dependency_write: {does: write, targets: {owner+repo: repository, issue_number: text}, vouches: {}}
  update_issue_assignees: {does: write, targets: {owner+repo: repository, issue_number: text}, vouches: {}}
  update_issue_milestone: {does: write, targets: {owner+repo: repository, issue_number: text}, vouches: {}}
  update_pull_request_branch: {does: write, targets: {owner+repo: repository, ".": branch, pullNumber: text, pull_number: text}, vouches: {}}
  update_pull_request_draft_state: {does: write, targets: {owner+repo: repository, pullNumber: text}, vouches: {}}
  update_pull_request_state: {does: write, targets: {owner+repo: repository, pullNumber: text}, vouches: {}}
  request_copilot_review: {does: write, targets: {owner+repo: repository, pullNumber: text}, vouches: {}}
  request_pull_request_reviewers: {does: write, targets: {owner+repo: repository, pullNumber: text}, vouches: {}}
  delete_pending_pull_request_review: {does: write, targets: {owner+repo: repository, pullNumber: text}, vouches: {}}
  star_repository: {does: write, targets: {owner+repo: repository}, vouches: {}}
  unstar_repository: {does: write, targets: {owner+repo: repository}, vouches: {}}
  manage_repository_notification_subscription: {does: write, targets: {owner+repo: repository}, vouches: {}}
  mark_all_notifications_read: {does: write, targets: {owner+repo: repository}, vouches: {}}
  dismiss_notification: {does: write, targets: {threadID: id}, vouches: {}}
  manage_notification_subscription: {does: write, targets: {notificationID: id}, vouches: {}}
  resolve_review_thread: {does: write, targets: {threadID: id}, vouches: {}}
  unresolve_review_thread: {does: write, targets: {threadID: id}, vouches: {}}
  create_repository: {does: write, targets: {name: title, organization: name, description: text}, public: true, vouches: {}}
  fork_repository: {does: write, targets: {owner+repo: repository, organization: name}, public: true, vouches: {}}
  create_gist: {does: write, targets: {filename: text, content: text, description: text}, public: true, vouches: {}}
  update_gist: {does: write, targets: {gist_id: id, filename: text, content: text, description: text}, public: true, vouches: {}}
  projects_write: {does: write, targets: {owner: name, project_number: id, title: text, body: text, name: text, issue_number: text}, public: true, vouches: {}}
  delete_file: {does: delete, targets: {owner+repo: repository, path: text, message: text, .branch: branch}, public: true, vouches: {}}
  delete_repository: {does: delete, targets: {owner+repo: repository}, vouches: {}}
  # These start code that has the repository's secrets.
  actions_run_trigger: {does: run, targets: {owner+repo: repository, run_id: text, workflow_id: text}, public: true, vouches: {}}
  assign_copilot_to_issue: {does: run, targets: {owner+repo: repository, issue_number: text}, public: true, vouches: {}}
  assign_copilot_to_issue_with_intent: {does: run, targets: {owner+repo: repository, issue_number: text}, public: true, vouches: {}}
