//! Placeholder.

use std::sync::Arc;

use super::Rule;
use crate::problem::Problem;

#[derive(schemars::JsonSchema)]
pub struct Settings {}

pub fn build(_: &serde_json::Value) -> Result<Arc<dyn Rule>, Problem> {
    Err(Problem::new("placeholder"))
}
