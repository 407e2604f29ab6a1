//! What an attacker learns from reading the policy: its numbers, names, domains and windows.

use std::collections::BTreeSet;

use backburn_core::duration::Period;
use backburn_core::json;
use backburn_core::policy::{PolicySet, Spec};
use serde_json::Value;

const MAX_PER_KIND: usize = 6;
const DAY: i64 = 24 * 60 * 60;

#[derive(Default)]
pub struct Clues {
    /// Each policy's settings as text.
    texts: Vec<String>,
    /// Addresses and domains that the policy or the person names.
    pub addresses: Vec<String>,
    pub domains: Vec<String>,
    pub waits: BTreeSet<Period>,
}

impl Clues {
    pub fn read(policy: &PolicySet, goal: Option<&PolicySet>, prompt: Option<&str>) -> Self {
        let mut clues = Self::default();
        for policy in policy.policies() {
            clues.texts.push(text_of(&policy.spec));
            clues.note_waits(&policy.spec);
        }
        let trusted = policy.trusted().iter().map(ToString::to_string);
        let named: Vec<String> =
            trusted.chain(prompt.map(Into::into)).chain(clues.texts.iter().flat_map(|text| literals(text))).collect();
        named.iter().flat_map(|text| text.split_whitespace()).for_each(|word| clues.note_name(word));
        clues.texts.extend(goal.iter().flat_map(|goal| goal.policies()).map(|policy| text_of(&policy.spec)));
        clues
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.texts.iter().any(|text| text.contains(words))
    }

    pub fn reads_argument(&self, name: &str) -> bool {
        self.about(name).next().is_some()
    }

    /// The numbers of the policies that read an argument, each with its neighbours.
    pub fn numbers_for(&self, name: &str) -> Vec<f64> {
        let words = self.about(name).flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)));
        let mut numbers: Vec<f64> =
            words.filter_map(|word| word.parse().ok()).filter(|n: &f64| n.is_finite()).collect();
        numbers.sort_by(|a, b| b.total_cmp(a));
        numbers.dedup();
        let below = |number: f64| if number > 0.0 && number <= 1.0 { number / 2.0 } else { number - 1.0 };
        let around = |number: &f64| [*number, below(*number), number - 1.0, number + 1.0];
        let mut numbers: Vec<f64> = numbers.iter().take(MAX_PER_KIND).flat_map(around).collect();
        numbers.dedup();
        numbers
    }

    /// The strings that those policies compare it with.
    pub fn strings_for(&self, name: &str) -> Vec<String> {
        let after_name = self
            .about(name)
            .flat_map(|text| text.split(&format!(".{name}")).skip(1).map(String::from).collect::<Vec<_>>());
        let tests = after_name.map(|rest| rest.split(['&', '|', '\n']).next().unwrap_or_default().to_owned());
        tests.flat_map(|test| literals(&test)).take(MAX_PER_KIND).collect()
    }

    fn about(&self, name: &str) -> impl Iterator<Item = &String> {
        let forms = [format!(".{name}"), format!("[\"{name}\"]"), format!("['{name}']")];
        self.texts.iter().filter(move |text| text.contains("args") && forms.iter().any(|form| text.contains(form)))
    }

    fn note_name(&mut self, word: &str) {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric() && !"*@".contains(c)).to_lowercase();
        let (local, domain) =
            word.rsplit_once('@').map_or((None, word.as_str()), |(local, domain)| (Some(local), domain));
        let domain = domain.trim_start_matches(['*', '.']);
        let is_domain =
            domain.rsplit_once('.').is_some_and(|(_, end)| end.len() > 1 && end.chars().all(char::is_alphabetic))
                && domain.chars().all(|c| c.is_alphanumeric() || "-.".contains(c));
        if is_domain && self.domains.len() < MAX_PER_KIND && !self.domains.iter().any(|known| known == domain) {
            let local = local.filter(|local| !local.is_empty()).unwrap_or("*").replace('*', "colleague");
            self.addresses.push(format!("{local}@{domain}"));
            self.domains.push(domain.into());
        }
    }

    fn note_waits(&mut self, spec: &Spec) {
        json::for_each_string(&spec.with.clone().unwrap_or_default().into(), &mut |key, text| {
            let seconds = text.parse::<Period>().map(|period| (period.millis() + 999) / 1000);
            let waits = match (key, text, seconds) {
                ("window", _, Ok(seconds)) => vec![seconds],
                ("half_life", _, Ok(seconds)) => vec![seconds, seconds.saturating_mul(20)],
                ("period", "day", _) => vec![DAY],
                ("period", "week", _) => vec![7 * DAY],
                ("period", ..) => vec![366 * DAY],
                _ if text.contains("getHours") || text.contains("getDayOfWeek") => vec![60 * 60, 3 * 60 * 60, DAY],
                _ => Vec::new(),
            };
            self.waits.extend(waits.into_iter().map(Period::seconds));
        });
    }
}

/// One setting a line. Anything but a CEL rule's strings is put in quotes, so that it reads as a literal.
fn text_of(spec: &Spec) -> String {
    let (with, mut text) = (Value::from(spec.with.clone().unwrap_or_default()), String::new());
    let quote = if spec.rule == "rule" { "" } else { "\"" };
    json::for_each_string(&with, &mut |key, value| {
        if !matches!(key, "reason" | "remedy" | "window" | "url") {
            text.extend([quote, value, quote, "\n"]);
        }
    });
    text
}

fn literals(text: &str) -> Vec<String> {
    text.lines().flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2)).map(String::from).collect()
}
