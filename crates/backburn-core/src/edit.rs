//! Changes that policies ask for, and how several are applied together.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::memory::Fault;
use crate::sensitive::{self, Finder};

#[derive(Clone)]
pub enum Edit {
    /// Sets the argument at a path of keys.
    Set(Vec<String>, Value),
    /// Removes the argument at a path of keys.
    Remove(Vec<String>),
    /// Replaces whatever the finder finds, in every string.
    Mask(Arc<dyn Finder>),
}

/// Applies edits to a copy of `original`. All masks look at the same text, so none can hide a match from another.
pub fn apply<'a>(original: &Value, edits: impl IntoIterator<Item = &'a Edit>) -> Result<Value, Fault> {
    let mut value = original.clone();
    let mut finders = Vec::new();
    for edit in edits {
        match edit {
            Edit::Set(path, new) => set(&mut value, path, new)?,
            Edit::Remove(path) => remove(&mut value, path),
            Edit::Mask(finder) => finders.push(finder.as_ref()),
        }
    }
    if !finders.is_empty() {
        sensitive::mask_value(&mut value, &finders);
    }
    Ok(value)
}

fn set(mut value: &mut Value, path: &[String], new: &Value) -> Result<(), Fault> {
    for key in path {
        if value.is_null() {
            *value = Map::new().into();
        }
        let fields = value.as_object_mut();
        let fields = fields.ok_or_else(|| Fault(format!("`{}` can't be set inside a non-object", path.join("."))))?;
        value = fields.entry(key).or_insert(Value::Null);
    }
    value.clone_from(new);
    Ok(())
}

fn remove(value: &mut Value, path: &[String]) {
    let Some((last, parents)) = path.split_last() else { return };
    let parent = parents.iter().try_fold(value, |value, key| value.get_mut(key));
    if let Some(Value::Object(fields)) = parent {
        fields.shift_remove(last);
    }
}
