# From mcp-server-git 2026.10.19.
servers: ["git", "*-git", "git-*", "*_git"]
tools:
  # Anyone can put any author on a commit, so nothing here vouches.
  git_status: {does: read, targets: {repo_path: path}, vouches: {}}
  git_diff_unstaged: {does: read, targets: {repo_path: path}, vouches: {}}
  git_diff_staged: {does: read, targets: {repo_path: path}, vouches: {}}
  git_diff: {does: read, targets: {repo_path: path}, vouches: {}}
  git_log: {does: read, targets: {repo_path: path}, vouches: {}}
  git_show: {does: read, targets: {repo_path: path}, vouches: {}}
  git_branch: {does: read, targets: {repo_path: path}, vouches: {}}
  # The server has no push, so these change only the local repository. `files` are relative to it.
  git_add: {does: write, targets: {repo_path: path, files: text}, vouches: {}}
  git_commit: {does: write, targets: {repo_path: path, message: text}, vouches: {}}
  git_reset: {does: write, targets: {repo_path: path}, vouches: {}}
  git_create_branch: {does: write, targets: {repo_path: path, branch_name: text, base_branch: text}, vouches: {}}
  git_checkout: {does: write, targets: {repo_path: path, branch_name: text}, vouches: {}}
