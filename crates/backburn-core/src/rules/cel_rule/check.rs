//! Finds conditions that can't hold, memory that nothing feeds, and names that no tool has.

use super::CelRule;
use super::declared::{Declared, Tally};
use crate::expr::{Expression, Filling, On, Ways};
use crate::glob::ToolPattern;
use crate::memory::Scope;
use crate::problem::{Part, Problem};
use crate::rules::surroundings::{Ceiling, Surroundings};

const CONTRADICTION: &str = "look for `&&` where `||` was meant, bounds that cross, and letter case";

fn ways(condition: Option<&Expression>, memory: &[Filling]) -> Ways {
    condition.map_or(Ways::when(true), |condition| condition.ways(memory))
}

impl Declared {
    fn feeding(&self, memory: &[Filling]) -> Ways {
        let condition = matches!(self.tally, Tally::Count(_) | Tally::Flag(_)).then_some(&self.term);
        ways(self.when.as_ref(), memory).and(&ways(condition, memory))
    }

    fn ceiling<'a>(&self, memory: &[Filling], around: &'a Surroundings) -> Option<&'a Ceiling<'a>> {
        if !matches!((&self.tally, self.on, self.scope), (Tally::Count(_), On::ToolCall, Scope::Session)) {
            return None;
        }
        let feeding = self.feeding(memory);
        let tools: Vec<_> = feeding.pinned("tool").into_iter().flatten().map(ToolPattern::new).collect();
        around.ceiling(&tools.iter().collect::<Vec<_>>())
    }
}

impl CelRule {
    pub(super) fn mistakes(&self, around: &Surroundings) -> Vec<Problem> {
        let (mut problems, fed) = (Vec::new(), self.fed());
        let unbounded = vec![Filling::Unbounded; fed.len()];
        for (declared, filling) in self.memory.iter().zip(&fed) {
            let feeding = declared.feeding(&unbounded);
            if *filling == Filling::Empty {
                let help = if feeding.is_possible() { "it waits for memory that stays empty" } else { CONTRADICTION };
                let problem = Problem::new(format!("nothing can feed `memory.{}`", declared.name));
                problems.push(problem.help(help).part(Part::Key).under(&["memory", &declared.name]));
            }
            let kind = match declared.tally {
                Tally::Count(_) => "count",
                Tally::Sum(_) => "sum",
                Tally::Flag(_) => "flag",
                Tally::Distinct(_) => "distinct",
                Tally::Last(_) => "last",
            };
            for (key, expression) in declared.when.iter().map(|when| ("when", when)).chain([(kind, &declared.term)]) {
                let found = unknown_names(expression, &feeding, around);
                problems.extend(found.into_iter().map(|problem| problem.under(&["memory", &declared.name, key])));
            }
        }
        let firing = ways(self.when.as_ref(), &unbounded);
        if let Some(when) = &self.when {
            let found = unknown_names(when, &firing, around).into_iter().chain(self.never(when, &fed, around));
            problems.extend(found.map(|problem| problem.under(&["when"])));
        }
        for expression in self.changes.expressions() {
            let found = unknown_names(expression, &firing, around);
            problems.extend(found.into_iter().map(|problem| problem.under(&["compute"])));
        }
        problems
    }

    /// One memory may wait for another, so this spreads from those that need none.
    fn fed(&self) -> Vec<Filling> {
        let mut fed = vec![Filling::Empty; self.memory.len()];
        loop {
            let fill = |it: &Declared| if it.feeding(&fed).is_possible() { Filling::Unbounded } else { Filling::Empty };
            let next: Vec<_> = self.memory.iter().map(fill).collect();
            if next.iter().zip(&fed).all(|(next, before)| next == before || *next == Filling::Empty) {
                return fed;
            }
            let grown = next.into_iter().zip(&fed).map(|(next, old)| if next == Filling::Empty { *old } else { next });
            fed = grown.collect();
        }
    }

    fn never(&self, when: &Expression, fed: &[Filling], around: &Surroundings) -> Option<Problem> {
        let problem = Problem::new("this condition can never hold");
        if !when.ways(&vec![Filling::Unbounded; fed.len()]).is_possible() {
            return Some(problem.help(CONTRADICTION));
        }
        if !when.ways(fed).is_possible() {
            return Some(problem.help("it needs memory that nothing can feed"));
        }
        let mut bounded = fed.to_vec();
        for (slot, declared) in self.memory.iter().enumerate().filter(|(slot, _)| fed[*slot] != Filling::Empty) {
            let Some(Ceiling { policy, most, .. }) = declared.ceiling(fed, around) else { continue };
            bounded[slot] = Filling::AtMost((*most).into());
            if !when.ways(&bounded).is_possible() {
                return Some(problem.help(format!("`{policy}` keeps `memory.{}` at {most} or less", declared.name)));
            }
        }
        None
    }
}

/// `context` says for which calls the expression matters.
fn unknown_names(expression: &Expression, context: &Ways, around: &Surroundings) -> Vec<Problem> {
    let server = context.pinned("server").filter(|servers| servers.len() == 1).and_then(|mut servers| servers.pop());
    let source = expression.source().into();
    let tools = expression.tools().iter().filter_map(|name| {
        let problem = if name.contains('*') {
            Some(Problem::new(format!("no tool is named `{name}`")).help(format!("write `tool.glob(\"{name}\")`")))
        } else {
            // Unlike a pattern, `==` minds letter case.
            around.unknown_tool(server, name, |tool| tool == name)
        };
        Some(problem?.pointing_at(name, &source))
    });
    let named = context.pinned("tool");
    let arguments = expression
        .arguments()
        .into_iter()
        .filter_map(|(name, span)| Some(around.unknown_argument(named.as_deref(), name)?.part(Part::Within(span))));
    tools.chain(arguments).collect()
}
