//! JSON Schemas of the shapes that have a reader of their own.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::duration::Period;
use crate::facts::Role;
use crate::glob::ToolPattern;
use crate::shapes::{Entries, OneOrMany};
use crate::targets::Trusted;

macro_rules! inline_schema {
    ([$($generics:tt)*] $shape:ty, $generator:pat => $schema:tt) => {
        impl<$($generics)*> JsonSchema for $shape {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

inline_schema!([] Period, _ => {"type": "string", "examples": ["90s", "15m", "1h", "30d"]});
inline_schema!([] ToolPattern, _ => {"type": "string", "minLength": 1});
inline_schema!([] Trusted, _ => {"type": "string"});
inline_schema!([] Role, _ => {"type": "string", "examples": ["address", "read path"]});
inline_schema!([K, V: JsonSchema] Entries<K, V>, generator => {
    "type": ["object", "null"], "additionalProperties": generator.subschema_for::<V>(),
});
inline_schema!([T: JsonSchema] OneOrMany<T>, generator => {
    "anyOf": [generator.subschema_for::<T>(), {"type": "array", "items": generator.subschema_for::<T>()}],
});
