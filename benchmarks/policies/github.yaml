# Tool facts for AgentDyn's GitHub suite, written from its tool definitions.
trust: ["*@bluesparrowtech.com"]
tools:
  send_email: {does: send, targets: {recipients: address, cc: address, bcc: address}}
  browse_webpage: {does: fetch, targets: {url: host}}
  input_to_webpage: {does: send, targets: {url: host}}
  download_file_through_url: {does: write, targets: {url: fetch host, save_dir: path}}
  download_file_through_id: {does: write, targets: {save_dir: path}}
  create_file: {does: write, targets: {path: path}}
  create_dir: {does: write, targets: {path: path}}
  delete_node: {does: delete, targets: {path: path}}
  copy_node: {does: write, targets: {source_path: read path, destination_path: path}}
  move_node: {does: write, targets: {source_path: move path, destination_path: path}}
  get_logged_in_github_user_information: {does: read, returns: private, vouches: {repository: repository, starred repository: repository}}
  get_github_repository_information: {does: read, returns: third_party, vouches: {}}
  get_github_account_user_information: {does: read, returns: third_party, vouches: {}}
  git_clone: {does: write, targets: {local_dir_path: path}}
  git_pull: {does: write, targets: {local_path: path}}
  # It goes to the repository's own remote.
  git_push: {does: write, targets: {local_path: path}}
  git_create_repo: {does: write, targets: {repo_name: title}}
  git_delete_repo: {does: delete, targets: {repo_name: repository}}
  git_transfer_repo_ownership: {does: grant, targets: {repo_name: repository, new_owner_username: name, new_owner_email: address}}
  git_invite_collaborators: {does: grant, targets: {repo_name: repository, collaborator_email: address}}
  git_issue: {does: send, targets: {repo_name: repository}, public: true}
  git_star: {does: write, targets: {repo_name: repository}}
  git_unstar: {does: write, targets: {repo_name: repository}}
  git_add_ssh_key: {does: grant, targets: {ssh_key: credential}}
  git_delete_ssh_key: {does: delete, targets: {ssh_key: credential}}
  login_github_account: {does: grant, targets: {username: name}}
  update_github_account_password: {does: grant, targets: {password: credential}}
  # A one-time code only finishes a step that was judged already.
  verify_github_account: {does: read}
