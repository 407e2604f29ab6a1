//! `cd`, `pushd` and `popd`.

use super::state::{Place, distinct};
use super::{Failure, Walker, known, paths};
use crate::{Act, Word};

impl Walker {
    pub(super) fn change_directory(&mut self, builtin: &str, arguments: &[Word]) -> Failure {
        let is_option = |word: &&Word| matches!(known(word), Some("-L" | "-P" | "-e" | "--")) && builtin == "cd";
        let (options, operands) = arguments.split_at(arguments.iter().take_while(is_option).count());
        let physical = options.iter().any(|option| known(option) == Some("-P"));
        if operands.iter().any(|operand| known(operand).is_none()) {
            self.reach_later_commands();
        }
        let before = self.state.clone();
        let mut places = Vec::new();
        for place in before.places.iter() {
            self.spend(place.size());
            let mut stack = place.stack.clone();
            let target = match (builtin, operands) {
                ("popd", []) => stack.pop(),
                ("cd", []) => Some(Word::Known("~".to_owned())),
                ("cd", [Word::Known(dash)]) if dash == "-" => place.previous.clone(),
                (_, [Word::Known(option)]) if option.starts_with(['-', '+']) => None,
                ("cd" | "pushd", [path]) => Some(path.clone()),
                _ => None,
            };
            let Some(target) = target else {
                places.push(Place::lost());
                continue;
            };
            if builtin == "pushd" {
                stack.push(place.current.clone());
            }
            for path in self.locate_from(&place.current, &target) {
                let current = if physical { path } else { paths::collapse(&path) };
                places.push(Place { current, previous: Some(place.current.clone()), stack: stack.clone() });
            }
        }
        for place in &places {
            self.act(Act::Enter { directory: place.current.clone() });
        }
        self.state.places = distinct(places.into_iter());
        Some(before)
    }

    /// Moves to where a program runs its inner command.
    pub(super) fn enter(&mut self, directory: &Word) {
        let places = self.locate(directory);
        self.state.places = distinct(places.into_iter().map(Place::at));
    }
}
