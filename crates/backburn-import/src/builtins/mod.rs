//! Omnigent's builtins, each as a function from its parameters to backburn's policies.

mod cel;
mod cost;
mod github;
mod google;
mod host;
mod limits;
mod model;
mod pii;
mod risk;
mod workspace;

use backburn_core::problem::Problem;
use backburn_core::text;

use crate::output::Output;
use crate::params::Params;

type Builtin = fn(&Params, &mut Output) -> Result<(), Problem>;

pub const PROMPT_POLICY: &str = "omnigent.policies.builtins.prompt.prompt_policy";
const PREFIX: &str = "omnigent.policies.builtins.";
/// Another name for the `orchestration` module.
const ALIAS: &str = "omnigent.inner.nessie.policies.";

const BUILTINS: &[(&str, Builtin)] = &[
    ("cel.cel_policy", cel::cel_policy),
    ("context.detect_task_switch", model::detect_task_switch),
    ("context.detect_thrashing", limits::detect_thrashing),
    ("cost.cost_budget", cost::cost_budget),
    ("cost.subagent_cost_budget", cost::subagent_cost_budget),
    ("cost.user_daily_cost_budget", cost::user_daily_cost_budget),
    ("cost.user_period_cost_budget", cost::user_period_cost_budget),
    ("github.github_policy", github::github_policy),
    ("google.gcalendar_policy", google::gcalendar_policy),
    ("google.gdrive_policy", google::gdrive_policy),
    ("google.gmail_policy", google::gmail_policy),
    ("orchestration.blast_radius", workspace::blast_radius),
    ("orchestration.headless_subagent_purpose_guard", host::headless_subagent_purpose_guard),
    ("orchestration.read_only_os", workspace::read_only_os),
    ("orchestration.spawn_bounds", limits::spawn_bounds),
    ("orchestration.worktree_guard", workspace::worktree_guard),
    ("prompt.prompt_policy", model::prompt_policy),
    ("risk_score.risk_score_policy", risk::risk_score_policy),
    ("routing.deny_trivial_to_expensive_model", model::deny_trivial_to_expensive_model),
    ("routing.intent_based_authorization", model::intent_based_authorization),
    ("safety.ask_on_add_policy", host::ask_on_add_policy),
    ("safety.ask_on_os_tools", workspace::ask_on_os_tools),
    ("safety.ask_on_scheduled_task_change", host::ask_on_scheduled_task_change),
    ("safety.block_skills", workspace::block_skills),
    ("safety.deny_pii_in_llm_request", pii::deny_pii_in_llm_request),
    ("safety.detect_loop", limits::detect_loop),
    ("safety.enforce_sandbox", host::enforce_sandbox),
    ("safety.max_tool_calls_per_session", limits::max_tool_calls_per_session),
    ("working_dir.block_working_dir_changes", workspace::block_working_dir_changes),
];

pub fn find(path: &str) -> Result<Builtin, Problem> {
    let name = match (path.strip_prefix(PREFIX), path.strip_prefix(ALIAS)) {
        (Some(name), _) => name.to_owned(),
        (_, Some(name)) => format!("orchestration.{name}"),
        _ => {
            let problem = Problem::new(format!("{} is custom Python code", text::quote(path)));
            return Err(problem.help("write it as a `rule` policy"));
        }
    };
    let found = BUILTINS.iter().find(|(known, _)| *known == name).map(|(_, builtin)| *builtin);
    found.ok_or_else(|| Problem {
        help: text::closest(&name, BUILTINS.iter().map(|(known, _)| *known))
            .map(|meant| format!("did you mean `{PREFIX}{meant}`?")),
        ..Problem::new(format!("{} is not a builtin of Omnigent 0.19", text::quote(path)))
    })
}
