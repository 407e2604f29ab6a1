//! The coding agents that backburn knows.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    Codex,
    GeminiCli,
    CopilotCli,
    Cursor,
}

impl Client {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::GeminiCli, Self::CopilotCli, Self::Cursor];

    /// Its name on the command line, and the server name under which its own tools are reported.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
            Self::CopilotCli => "copilot-cli",
            Self::Cursor => "cursor",
        }
    }

    /// The hook events that backburn must be registered for.
    #[rustfmt::skip]
    pub fn events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"],
            Self::Codex => &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"],
            Self::GeminiCli => &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"],
            Self::CopilotCli => &["sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure", "subagentStart"],
            Self::Cursor => &["sessionStart", "beforeSubmitPrompt", "preToolUse", "beforeMCPExecution", "postToolUse", "postToolUseFailure", "subagentStart"],
        }
    }
}

impl std::str::FromStr for Client {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_named = |client: &Self| {
            [Some(client.name()), client.name().strip_suffix("-cli")].contains(&Some(&name.to_lowercase()))
        };
        Self::ALL.into_iter().find(is_named).ok_or_else(|| backburn_core::text::hint(name, Self::ALL.map(Self::name)))
    }
}
