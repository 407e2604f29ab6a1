//! Whose labels on files an event sees. On two actors' machines, one path is two files.

use std::borrow::Cow;

use backburn_core::engine::FILE_LABELS;
use backburn_core::memory::{Fault, Recall, Scope};
use serde_json::Value;

use super::Turn;
use crate::error::Error;
use crate::serving::Machine;

impl Turn<'_> {
    /// The scope in which a cell is stored. Actors share only the labels of this machine's own files.
    pub(super) fn stored_scope(&self, scope: Scope, owner: &str) -> Scope {
        let is_elsewhere =
            self.setting.served.as_ref().is_some_and(|served| !served.machine.is_some_and(Machine::is_here));
        if is_elsewhere && owner == FILE_LABELS { Scope::Actor } else { scope }
    }
}

impl Recall for Turn<'_> {
    fn get(&self, scope: Scope, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>, Fault> {
        let scope = self.stored_scope(scope, owner);
        let told = |error: Error| if self.setting.served.is_some() { error.for_hosts() } else { error };
        self.tables
            .cell(scope, self.batch.holders.of(scope), owner, key)
            .map_err(|error| Fault(told(error).to_string()))
    }
}
