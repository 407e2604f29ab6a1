//! What a command line does.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Analysis {
    pub steps: Vec<Step>,
    /// Every simple command, unwrapped, with the program's own options before a subcommand left out: `git push -f`.
    pub commands: Vec<String>,
    pub hazards: Vec<Hazard>,
    /// The folders that git runs in. A repository's settings and hooks can make it run code.
    pub git_folders: Vec<Word>,
    /// The folders that it changes to, or has a program change to.
    pub entered: Vec<Word>,
    /// Every use of a remote repository, also where that is no step, as with `gh pr view`.
    pub contacts: Vec<Contact>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub act: Act,
    /// Data can pass between steps of one group: through a pipe, a substitution, a variable or one program.
    pub group: u32,
}

/// A word as the program will get it. As a path it is absolute, starts with `~`, or is relative to where the line starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Known(String),
    /// A pattern that the shell will expand.
    Glob(String),
    /// Only known when it runs. This is how it was written.
    Unknown(String),
}

/// The remote of a git or `gh` command.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remote {
    /// The folder that the command runs in.
    pub directory: Word,
    /// A remote's name, a URL or `owner/name`. `None` for the default one.
    pub name: Option<Word>,
}

/// One use of a remote repository by git or `gh`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Contact {
    /// A name with a `:` is an address, and any other is one of the folder's remotes.
    pub remote: Remote,
    pub usage: Usage,
    /// `HEAD` stands for the one that is checked out.
    pub branches: Vec<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Read,
    /// Opens or changes a pull request, which leaves its base branch as it is.
    Propose,
    Write,
    /// Replaces history.
    Overwrite,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    /// Reads content. Listing names or sizes is no act.
    Read {
        path: Word,
        recursive: bool,
    },
    Write {
        path: Word,
        recursive: bool,
    },
    Delete {
        path: Word,
    },
    /// Takes a file away from this place. The move also reads it, and writes the new place.
    Move {
        path: Word,
    },
    /// Throws away work in a repository: changes to tracked files at `path`, and untracked files if `untracked`.
    Discard {
        path: Word,
        untracked: bool,
    },
    /// A request with nothing in it but its address, a URL or host.
    Fetch {
        address: Word,
    },
    /// Delivers content to a URL or host, or to a mail address.
    Send {
        address: Word,
    },
    /// Reads from a repository's remote.
    Pull {
        remote: Remote,
    },
    /// Pushes commits. `branches` is empty for the current one.
    Push {
        remote: Remote,
        branches: Vec<Word>,
        destructive: bool,
    },
    /// Changes something on a repository's host, such as an issue, a pull request or a release.
    Forge {
        remote: Remote,
        destructive: bool,
    },
    /// Prints or passes on a secret that is in no file named here: the environment, or `gh auth token`.
    Reveal,
    /// Something known that reaches beyond the workspace and has no target to check: a deploy, a publish, a change to a
    /// cloud account, to the machine or to git's history. `name` is the command that a person could trust: `kubectl apply`.
    Operate {
        name: String,
    },
    /// Unknown code. `name` is the command that a person could trust, such as `cargo test`, if there is one.
    Run {
        name: Option<String>,
        installs: bool,
    },
    /// `backburn request`, with the words after it: the agent asks for an opening in its sandbox.
    Request {
        words: Vec<String>,
    },
    /// Git runs here. An analysis lists these apart from its steps.
    Git {
        directory: Word,
    },
    /// Listed apart too, as `entered`.
    Enter {
        directory: Word,
    },
    /// Listed apart too, as `contacts`.
    Contact(Contact),
    /// Works against backburn itself, or switches a coding agent's hooks off.
    Tamper {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    /// Also a push that deletes, mirrors or prunes.
    ForcedPush,
    TagPush,
    RecursiveDelete,
    HardReset,
    /// Also a release, a publish, or a change to infrastructure.
    Deploy,
}

impl Hazard {
    pub const ALL: [Self; 5] = [Self::ForcedPush, Self::TagPush, Self::RecursiveDelete, Self::HardReset, Self::Deploy];

    pub fn name(self) -> &'static str {
        match self {
            Self::ForcedPush => "forced_push",
            Self::TagPush => "tag_push",
            Self::RecursiveDelete => "recursive_delete",
            Self::HardReset => "hard_reset",
            Self::Deploy => "deploy",
        }
    }
}
