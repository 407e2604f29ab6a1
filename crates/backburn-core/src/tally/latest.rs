//! One value, which each addition replaces. A flag is the value `true`.

use serde_json::{Value, json};

use super::{Place, Trail};
use crate::memory::{Fault, Memory};
use crate::rules::Case;

#[derive(Clone, Debug)]
pub struct Latest(pub Place);

impl Latest {
    pub fn get(&self, case: &Case, memory: &Memory) -> Result<Option<Value>, Fault> {
        Ok(self.live(case, self.stored(memory)?))
    }

    /// The step that set the value, if it was one of this session's.
    pub fn steps(&self, case: &Case, memory: &Memory) -> Result<Vec<u64>, Fault> {
        Ok(self.stored(memory)?.1.steps(&self.0, case))
    }

    /// Returns the value that it replaces. The value is stored as it is, so it must hold no secret.
    pub fn set(&self, case: &Case, memory: &mut Memory, value: &Value) -> Result<Option<Value>, Fault> {
        let stored = self.stored(memory)?;
        let mut trail = stored.1.clone();
        trail.mark(&self.0, case);
        memory.set(self.0.scope, self.0.key.clone(), json!([value, trail.marks().last()]));
        Ok(self.live(case, stored))
    }

    fn stored(&self, memory: &Memory) -> Result<(Value, Trail), Fault> {
        Ok(memory.read(self.0.scope, &self.0.key)?.unwrap_or_default())
    }

    fn live(&self, case: &Case, (value, trail): (Value, Trail)) -> Option<Value> {
        (trail.newest() > self.0.horizon(case, &trail)).then_some(value)
    }
}
