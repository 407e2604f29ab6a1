//! Omnigent's shared state as declared memory: what a key becomes follows from how it is written.

use backburn_core::problem::Problem;
use backburn_core::{Verdict, text};
use serde_json::{Map, Value, json};

use super::event::{COST, MODEL, PHASES, Phase};
use super::outcomes::{Change, Outcome};
use super::term::Term::{self, Bool, Op, State};

/// The memory of one policy.
pub struct Memory<'a> {
    /// Those of every expression in the file, since they all share one state.
    outcomes: &'a [&'a Outcome],
    pub declared: Map<String, Value>,
    /// The keys that are read, and also written by a denial.
    pub written_on_denial: Vec<String>,
    keys: Vec<String>,
}

type Write<'a> = (&'a Outcome, &'a Change);

enum Use<'a> {
    Value,
    Presence,
    Size,
    Member(&'a Term),
}

impl<'a> Memory<'a> {
    pub fn new(outcomes: &'a [&'a Outcome]) -> Self {
        Self { outcomes, declared: Map::new(), written_on_denial: Vec::new(), keys: Vec::new() }
    }

    /// Puts memory in place of state, declaring what is read.
    pub fn lower(&mut self, term: &Term) -> Result<Term, Problem> {
        match (term, term.parts()) {
            (State(key), _) => self.read(key, Use::Value),
            (Term::Call(name, _), [State(key)]) if name == "has" => self.read(key, Use::Presence),
            (Term::Call(name, _) | Term::Method(name, _), [State(key)]) if name == "size" => self.read(key, Use::Size),
            (Op("in", _), [item, State(key)]) => self.read(key, Use::Member(item)),
            (Term::Event(_), _) => Err(Problem::new(format!("backburn has nothing like `{term}`"))),
            (Term::Name(name), _) if name == COST || name == MODEL => {
                let declaration = match name.as_str() {
                    COST => json!({"sum": "cost_usd", "on": "usage", "when": "cost_usd != null"}),
                    _ => json!({"last": "model", "on": "usage"}),
                };
                self.declared.insert(name.trim_start_matches("memory.").into(), declaration);
                Ok(term.clone())
            }
            _ => term.with_parts(|part| self.lower(part)),
        }
    }

    fn read(&mut self, key: &str, usage: Use) -> Result<Term, Problem> {
        let of_key = |outcome: &'a Outcome| {
            outcome.updates.iter().filter(|update| update.key == key).map(move |update| (outcome, &update.change))
        };
        let writes: Vec<Write> = self.outcomes.iter().copied().flat_map(of_key).collect();
        let refuse = |why: &str| Err(Problem::new(format!("the state {} {why}", text::name(key))));
        let every = |test: fn(&Change) -> bool| writes.iter().all(|(_, change)| test(change));
        let positive = |total| Op(">", vec![total, Term::Number("0".into())]);
        if writes.iter().any(|(outcome, _)| outcome.verdict == Verdict::Deny) {
            self.written_on_denial.push(key.into());
        }
        if writes.is_empty() {
            refuse("is written by no CEL policy here, and each backburn policy has its own memory")
        } else if every(|change| *change == Change::Set(Bool(true))) {
            Ok(Term::any(self.declare(key, "flag", &writes)?))
        } else if every(|change| matches!(change, Change::Append(_))) {
            match usage {
                Use::Member(item) => {
                    let (item, sets) = (self.lower(item)?, self.declare(key, "distinct", &writes)?);
                    Ok(Term::any(sets.into_iter().map(|set| Op("in", vec![item.clone(), set]))))
                }
                Use::Size => self.declare(key, "count", &writes).map(total),
                Use::Presence => self.declare(key, "count", &writes).map(total).map(positive),
                Use::Value => refuse("is a list, of which backburn keeps only the size and members"),
            }
        } else if matches!(usage, Use::Size | Use::Member(_)) {
            refuse("is set to a text or list, which backburn keeps only as a digest")
        } else if every(|change| matches!(change, Change::Increment(step) if !step.to_string().starts_with('-'))) {
            let sum = total(self.declare(key, "sum", &writes)?);
            Ok(if matches!(usage, Use::Presence) { positive(sum) } else { sum })
        } else if every(|change| !matches!(change, Change::Append(_))) {
            match self.declare(key, "last", &writes)?.as_slice() {
                [last] if matches!(usage, Use::Presence) => Ok(last.clone().has()),
                [last] => Ok(last.clone()),
                _ => refuse("is overwritten by several types of event; to count within a turn, use a `limit` policy"),
            }
        } else {
            refuse("is both appended to and overwritten")
        }
    }

    /// Declares a memory for each type of event that writes the key, and returns their names.
    fn declare(&mut self, key: &str, kind: &str, writes: &[Write]) -> Result<Vec<Term>, Problem> {
        let of_phase = |phase: Phase| -> Vec<Write> {
            writes.iter().copied().filter(|(outcome, _)| outcome.phase == phase).collect()
        };
        let fed: Vec<_> =
            PHASES.map(|phase| (phase, of_phase(phase))).into_iter().filter(|(_, w)| !w.is_empty()).collect();
        let mut names = Vec::new();
        for (phase, writes) in &fed {
            let mut name = self.identifier(key);
            name.extend((kind == "count").then_some("_size"));
            name.extend((fed.len() > 1).then(|| format!("_on_{}", phase.name())));
            let memory = Term::Name(format!("memory.{name}"));
            names.push(memory.clone());
            // It is entered first, since its own condition may read it.
            if self.declared.contains_key(&name) {
                continue;
            }
            self.declared.insert(name.clone(), Value::Null);
            let when = Term::any(writes.iter().map(|(outcome, _)| outcome.when.clone()));
            let mut declaration = match fed_with(kind, writes, &memory) {
                None => json!({kind: self.source(&when)?}),
                Some(term) if when == Bool(true) => json!({kind: self.source(&term)?}),
                Some(term) => json!({kind: self.source(&term)?, "when": self.source(&when)?}),
            };
            declaration["on"] = phase.name().into();
            self.declared.insert(name, declaration);
        }
        Ok(names)
    }

    /// The key itself where an expression can name it, and a numbered name otherwise.
    fn identifier(&mut self, key: &str) -> String {
        if super::event::is_identifier(key) && key.len() <= 40 {
            return key.into();
        }
        if !self.keys.iter().any(|known| known == key) {
            self.keys.push(key.into());
        }
        format!("state_{}", self.keys.iter().take_while(|known| *known != key).count() + 1)
    }

    /// The term as a setting.
    pub fn source(&mut self, term: &Term) -> Result<Value, Problem> {
        Ok(match self.lower(term)? {
            Bool(truth) => truth.into(),
            Term::Number(digits) => digits.parse().map_or(Value::String(digits), Value::Number),
            other => other.to_string().into(),
        })
    }
}

fn total(mut terms: Vec<Term>) -> Term {
    if terms.len() > 1 { Op("+", terms) } else { terms.pop().unwrap_or(Term::Null) }
}

/// What one event adds. None where that is only whether it happened.
fn fed_with(kind: &str, writes: &[Write], memory: &Term) -> Option<Term> {
    let zero = || Term::Number("0".into());
    let choose = |(outcome, _): &Write, value: Term, otherwise: Term| {
        if writes.len() == 1 { value } else { Op("?", vec![outcome.when.clone(), value, otherwise]) }
    };
    let value = |(_, Change::Set(value) | Change::Increment(value) | Change::Append(value)): &Write| value.clone();
    match kind {
        "sum" => Some(total(writes.iter().map(|write| choose(write, value(write), zero())).collect())),
        "distinct" => {
            let listed = |write| choose(write, Term::List(vec![value(write)]), Term::List(Vec::new()));
            Some(total(writes.iter().map(listed).collect()))
        }
        "last" => {
            let so_far = Op("?", vec![memory.clone().has(), memory.clone(), zero()]);
            Some(writes.iter().fold(Term::Null, |earlier, write| match write.1 {
                Change::Increment(step) => choose(write, Op("+", vec![so_far.clone(), step.clone()]), earlier),
                _ => choose(write, value(write), earlier),
            }))
        }
        _ => None,
    }
}
