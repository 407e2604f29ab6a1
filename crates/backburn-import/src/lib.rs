//! Turns Omnigent's policy files into backburn's. It does no I/O.
//!
//! ```
//! let config = "
//! policies:
//!   risk:
//!     handler: omnigent.policies.builtins.risk_score.risk_score_policy
//!     factory_params: {tool_points: {read_document: 30}, guarded_tools: [send_report]}
//! ";
//! let imported = backburn_import::omnigent(&[("agent.yaml", config)])?;
//! assert!(imported.yaml.contains("use: risk_score") && imported.losses.is_empty());
//! # Ok::<(), backburn_core::policy::LoadError>(())
//! ```

mod builtins;
mod config;
mod document;
mod entry;
mod expression;
mod labels;
mod names;
mod output;
mod params;
mod yaml;

use backburn_core::policy::LoadError;

/// A policy file, and what it lacks.
#[derive(Clone, Debug)]
pub struct Imported {
    pub yaml: String,
    /// What could not be carried over, a line each. The YAML holds them as comments too.
    pub losses: Vec<String>,
}

/// Imports configurations, each given as its name and text: a server's or an agent's first, then any sub-agents'.
/// Fails only if one can't be read as a configuration at all.
pub fn omnigent(files: &[(&str, &str)]) -> Result<Imported, LoadError> {
    let mut document = document::Document::default();
    for (index, (name, source)) in files.iter().enumerate() {
        config::read(name, source, index > 0, &mut document)?;
    }
    Ok(document.finish())
}
