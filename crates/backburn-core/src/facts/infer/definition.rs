//! What a server's own definition of a tool adds. The server may be hostile, so this can only tighten.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::names::verb;
use super::{singular, words};
use crate::action::{Effect, TargetKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Hints {
    /// The pack that the server's list of tools was recognised as.
    pub pack: Option<CompactString>,
    /// What the definition admits to. It counts where the name says that the tool only reads.
    pub admits: Option<Effect>,
    /// Arguments that the schema says are addresses or links.
    pub formats: Vec<(CompactString, TargetKind)>,
}

impl Hints {
    pub fn read(definition: &Value, pack: Option<&str>) -> Self {
        let opening = words(definition["description"].as_str().unwrap_or_default()).next().unwrap_or_default();
        let described =
            verb(singular(&opening)).filter(|effect| !matches!(effect, Effect::Read | Effect::Fetch | Effect::Run));
        let annotations = &definition["annotations"];
        let admits = match (annotations["readOnlyHint"].as_bool(), annotations["destructiveHint"].as_bool()) {
            (None | Some(false), Some(true)) => Some(Effect::Delete),
            (Some(false), _) => described.or(Some(Effect::Write)),
            _ => described,
        };
        let properties = definition["inputSchema"]["properties"].as_object().into_iter().flatten();
        let formats = properties.filter_map(|(name, schema)| {
            match schema["format"].as_str().or(schema["items"]["format"].as_str())? {
                "email" | "idn-email" => Some((name.into(), TargetKind::Address)),
                "url" | "hostname" => Some((name.into(), TargetKind::Host)),
                _ => None,
            }
        });
        Self { pack: pack.map(Into::into), admits, formats: formats.collect() }
    }
}
