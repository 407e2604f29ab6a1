//! What each client keeps from backburn, however it is installed.

use crate::Client;
use crate::install::App;

const TIMEOUT: &str = "A call runs if its hook times out. backburn blocks at its own deadline, unless it is frozen";

pub fn of(app: App) -> &'static [&'static str] {
    match app {
        App::Agent(Client::ClaudeCode) => &[
            "Hooks don't see @file mentions, background commands' output, or shell output past 30,000 characters",
            "The output of a failed command or MCP call can't be masked. The agent is stopped, and going on sends it",
            "An interactive session runs no hook until its folder is trusted",
        ],
        App::Agent(Client::Codex) => &[
            "Hooks don't see input typed into a running process, so an allowed shell or REPL takes unchecked commands",
            "Hooks don't see hosted web search, failed MCP results, or the early output of a running command",
            TIMEOUT,
        ],
        App::Agent(Client::GeminiCli) => &[
            "Tool hooks don't see @file mentions; their text and piped input arrive as part of the prompt",
            "A sub-agent's calls can't be told from its parent's",
            TIMEOUT,
        ],
        App::Agent(Client::CopilotCli) => &[
            "A hook can't block a prompt, or keep a failed MCP result from the model",
            "Whether file mentions and shell escapes reach hooks is untested",
            TIMEOUT,
        ],
        App::Agent(Client::Cursor) => &[
            "Cursor support is built from its documentation and has not been run",
            "Only MCP results can be kept from the model, and Tab completion is not judged",
        ],
        App::ClaudeDesktop => &[
            "Only MCP servers in its configuration file are guarded: not extensions, connectors or its own tools",
            "The proxy doesn't see your prompts, so they vouch for nothing",
        ],
        App::VsCode => &[
            "Only MCP servers in mcp.json are guarded: not the terminal, file edits, extensions or other profiles",
            "The proxy doesn't see your prompts, so they vouch for nothing",
        ],
    }
}
