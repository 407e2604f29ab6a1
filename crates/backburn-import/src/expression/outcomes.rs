//! The ways in which a specialised expression can end, each with the condition that leads there.

use backburn_core::problem::Problem;
use backburn_core::{Verdict, text};
use cel::common::ast::IdedExpr;

use super::event::{LOOPS, PHASES, Phase};
use super::term::Term::{self, Bool, Missing, Op, Text};

/// Choices inside a verdict multiply, so their number is bounded.
const MAX_STEPS: usize = 4096;

pub struct Outcome {
    pub phase: Phase,
    pub when: Term,
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub updates: Vec<Update>,
}

pub struct Update {
    pub key: String,
    pub change: Change,
}

#[derive(PartialEq)]
pub enum Change {
    /// Deleting sets null.
    Set(Term),
    Increment(Term),
    Append(Term),
}

#[derive(Default)]
pub struct Outcomes {
    pub all: Vec<Outcome>,
    /// Where the translation is not exact.
    pub losses: Vec<String>,
    /// Whether a test of an argument was made false for calls that lack it.
    pub guarded: bool,
    /// The arguments whose presence the expression tests by itself.
    tested: Vec<Term>,
    steps: usize,
}

impl Outcomes {
    pub fn of(expression: &IdedExpr) -> Result<Self, Problem> {
        let mut outcomes = Self::default();
        for phase in PHASES {
            let term = phase.specialise(expression)?;
            outcomes.note_tests(&term);
            outcomes.follow(phase, Bool(true), &term)?;
        }
        Ok(outcomes)
    }

    fn note_tests(&mut self, term: &Term) {
        match term {
            Term::Call(name, fields) if name == "has" => self.tested.extend(fields.iter().cloned()),
            _ => term.parts().iter().for_each(|part| self.note_tests(part)),
        }
    }

    fn follow(&mut self, phase: Phase, when: Term, term: &Term) -> Result<(), Problem> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Problem::new("the expression has too many branches"));
        }
        let (verdict, reason, updates) = match (term, term.parts()) {
            _ if when == Bool(false) => return Ok(()),
            (Missing | Term::Null, _) => return Ok(()),
            (Op("?", _), [test, yes, no]) => {
                for (truth, branch) in [(true, yes), (false, no)] {
                    let when = Term::all([when.clone(), self.comes_out(test, truth)]);
                    self.follow(phase, when, branch)?;
                }
                return Ok(());
            }
            (Term::Map(terms), _) => match lift_choice(terms) {
                Some(choice) => return self.follow(phase, when, &choice),
                None if term.get("state_updates").is_some_and(|updates| updates.contains(&|part| *part == Missing)) => {
                    return Ok(());
                }
                None => self.response(term)?,
            },
            (Text(_) | Term::Number(_) | Term::List(_), _) => {
                return Err(Problem::new(format!("the expression gives {term}, not a map with a `result`")));
            }
            _ => {
                self.lose(
                    "the expression is a bare condition, on which Omnigent always allows: here it denies when true",
                );
                let when = Term::all([when, self.comes_out(term, true)]);
                let denial = Term::Map(vec![Term::text("result"), Term::text("DENY")]);
                return self.follow(phase, when, &denial);
            }
        };
        self.all.push(Outcome { phase, when, verdict, reason, updates });
        Ok(())
    }

    fn response(&mut self, map: &Term) -> Result<(Verdict, Option<String>, Vec<Update>), Problem> {
        let verdict = match map.get("result") {
            None | Some(Missing) => Verdict::Allow,
            Some(Text(word)) => serde_json::from_value(word.trim().to_lowercase().into()).unwrap_or_else(|_| {
                self.lose(&format!(
                    "the unknown result {}, on which Omnigent allows: here it denies",
                    text::quote(word)
                ));
                Verdict::Deny
            }),
            Some(other) => return Err(Problem::new(format!("the result `{other}` is computed"))),
        };
        let reason = match map.get("reason") {
            None => None,
            Some(Text(reason)) => Some(reason.clone()),
            Some(computed) => {
                self.lose("the computed parts of a reason, which are written as …");
                Some(outline(computed))
            }
        };
        let updates = match map.get("state_updates") {
            None | Some(Term::Null) => Some(Vec::new()),
            Some(Term::List(updates)) => updates.iter().map(update).collect::<Result<_, _>>()?,
            Some(other) => return Err(Problem::new(format!("the state updates `{other}` are not a written list"))),
        };
        Ok(match updates {
            Some(updates) => (verdict, reason, updates),
            None => {
                (Verdict::Deny, Some("The policy updates a reserved key, or by an unknown action".into()), Vec::new())
            }
        })
    }

    fn lose(&mut self, loss: &str) {
        if !self.losses.iter().any(|known| known == loss) {
            self.losses.push(loss.into());
        }
    }

    /// The condition on which `test` is `truth`. One that reaches for what the event lacks is neither true nor false.
    fn comes_out(&mut self, test: &Term, truth: bool) -> Term {
        match (test, test.parts()) {
            (Op("!", _), [inner]) => self.comes_out(inner, !truth),
            (Op("!=", _), sides) => self.comes_out(&Op("==", sides.to_vec()), !truth),
            (Op(operator @ ("&&" | "||"), _), parts) => {
                let parts = parts.iter().map(|part| self.comes_out(part, truth));
                if (*operator == "&&") == truth { Term::all(parts) } else { Term::any(parts) }
            }
            _ if test.contains(&|term| *term == Missing) => Bool(false),
            _ => {
                // An expression about `command` sees every other tool's calls too, and here an error would deny them.
                let mut guards = Vec::new();
                self.guards(test, &mut guards);
                self.guarded |= !guards.is_empty();
                let test = Term::all(guards.into_iter().chain([test.clone()]));
                if truth { test } else { test.negated() }
            }
        }
    }

    fn guards(&self, term: &Term, guards: &mut Vec<Term>) {
        // Only what is always evaluated: otherwise leaving out an argument that is not needed would switch the test off.
        let always = match term {
            Op("?", _) => 1,
            Op("&&" | "||", _) => 0,
            Term::Method(name, _) if LOOPS.contains(&name.as_str()) => 1,
            _ => usize::MAX,
        };
        term.parts().iter().take(always).for_each(|part| self.guards(part, guards));
        if is_argument(term) && !self.tested.contains(term) {
            guards.push(term.clone().has());
        }
    }
}

fn is_argument(term: &Term) -> bool {
    matches!(term, Term::Field(parent, _) if **parent == Term::name("args") || is_argument(parent))
}

/// `{k: c ? a : b}` as `c ? {k: a} : {k: b}`.
fn lift_choice(terms: &[Term]) -> Option<Term> {
    terms.iter().enumerate().find_map(|(at, term)| {
        let (Op("?", _), [test, yes, no]) = (term, term.parts()) else { return None };
        let with = |value: &Term| {
            Term::Map(
                terms.iter().enumerate().map(|(index, term)| if index == at { value } else { term }.clone()).collect(),
            )
        };
        Some(Op("?", vec![test.clone(), with(yes), with(no)]))
    })
}

fn outline(reason: &Term) -> String {
    match reason {
        Text(text) => text.clone(),
        Op("+", parts) => parts.iter().map(outline).collect(),
        _ => "…".into(),
    }
}

/// None for an update that Omnigent answers with a denial.
fn update(entry: &Term) -> Result<Option<Update>, Problem> {
    let (Some(Text(key)), Some(Text(action))) = (entry.get("key"), entry.get("action")) else {
        return Err(Problem::new(format!("the state update `{entry}` needs a written `key` and `action`")));
    };
    let value = entry.get("value").cloned().unwrap_or(Term::Null);
    let change = match action.as_str() {
        _ if key.starts_with("_policy_") || key.starts_with("subagent_cost_") && key.ends_with("_approved_usd") => None,
        "set" => Some(Change::Set(value)),
        "delete" => Some(Change::Set(Term::Null)),
        "increment" => Some(Change::Increment(value)),
        "append" => Some(Change::Append(value)),
        _ => None,
    };
    Ok(change.map(|change| Update { key: key.clone(), change }))
}
