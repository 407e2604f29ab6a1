use std::sync::Arc;

use serde_json::Value;

use super::Rule;
use crate::problem::Problem;

pub fn build(_with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    Err(Problem::new("not built yet"))
}
