//! What the names of variables and functions mean.

/// Whether setting the variable changes how later commands are read or found, or has code run with them.
pub fn changes_the_shell(name: &str) -> bool {
    const NAMES: &str = "IFS PATH CDPATH FPATH ENV HOME SHELL PWD OLDPWD DIRSTACK SHELLOPTS BASHOPTS GLOBIGNORE \
        EXECIGNORE POSIXLY_CORRECT PROMPT_COMMAND PROMPT PS0 PS1 PS2 PS3 PS4 HISTFILE MAILPATH GCONV_PATH \
        RANDOM SRANDOM SECONDS LINENO OPTIND HISTCMD BASHPID FUNCNAME PIPESTATUS PPID UID EUID GROUPS \
        EPOCHSECONDS EPOCHREALTIME ZDOTDIR NULLCMD READNULLCMD \
        path cdpath fpath module_path commands functions aliases galiases saliases options argv";
    ["LD_", "DYLD_", "BASH_"].iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("_functions")
        || NAMES.split(' ').any(|listed| listed == name)
}

/// Whether programs may see an assignment without an `export`, because the variable was exported before the line.
pub fn is_usually_exported(name: &str) -> bool {
    ["_PROXY", "_proxy", "PAGER", "EDITOR", "ASKPASS", "_OPTIONS"].iter().any(|suffix| name.ends_with(suffix))
        || ["GIT_", "GH_", "SSH_", "XDG_", "LESS", "BACKBURN_"].iter().any(|prefix| name.starts_with(prefix))
        || matches!(name, "VISUAL" | "BROWSER" | "DOCKER_HOST" | "KUBECONFIG")
}

pub fn is_secret(name: &str) -> bool {
    const ENDINGS: [&str; 10] =
        ["KEY", "KEYS", "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS"];
    let name = name.to_ascii_uppercase();
    let points_elsewhere = ["_FILE", "_PATH", "_DIR", "_SOCK"].iter().any(|suffix| name.ends_with(suffix));
    let secret_part = |part: &str| {
        matches!(part, "PASS" | "PAT" | "AUTH" | "DSN" | "COOKIE" | "JWT" | "WEBHOOK")
            || ENDINGS.iter().any(|ending| part.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(ending))
    };
    !points_elsewhere && (name.split('_').any(secret_part) || name.ends_with("_PWD") || name.ends_with("DATABASE_URL"))
}

/// Whether the shell itself keeps a number in the parameter.
pub fn is_number(name: &str) -> bool {
    const NAMES: &str = "? # $ ! RANDOM SRANDOM SECONDS LINENO OPTIND BASHPID PPID UID EUID EPOCHSECONDS PIPESTATUS";
    NAMES.split(' ').any(|listed| listed == name)
}

/// Whether the shell calls a function of this name by itself.
pub fn is_hook(name: &str) -> bool {
    name.starts_with("TRAP")
        || name.starts_with("command_not_found_handle")
        || matches!(name, "chpwd" | "precmd" | "preexec" | "periodic" | "zshexit" | "zsh_directory_name")
}
