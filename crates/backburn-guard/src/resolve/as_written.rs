//! Answers about a machine that we can't see, and that sent none: each path is taken as it is written.

use std::path::{Path, PathBuf};

use backburn_core::resolve::{Answer, Answers, Detail, Question};

use super::{Place, links};

/// Every file is taken to exist, and whatever would take a look is partial, so that the rules assume the worst.
pub(crate) fn as_written(questions: Vec<Question>, place: &Place, answers: &mut Answers) {
    let cwd = links::tidy(&Path::new("/").join(place.cwd.as_deref().unwrap_or(Path::new(""))));
    let roots: Vec<_> = place.roots.iter().map(|root| links::tidy(&cwd.join(root))).collect();
    let is_chosen = |folder: &PathBuf| !is_home_or_above(folder);
    answers.workspace = place.projects.iter().chain(&roots).filter(|folder| is_chosen(folder)).cloned().collect();
    for question in questions {
        let answer = match &question {
            Question::Path { written, is_glob, detail } => {
                let readings = links::readings(written);
                let places =
                    [&cwd].into_iter().chain(&roots).flat_map(|folder| readings.iter().map(|path| folder.join(path)));
                let (places, is_partial) = (places.map(|path| links::tidy(&path)), *is_glob || *detail != Detail::None);
                Answer { places: places.collect(), exists: true, is_partial, ..Answer::default() }
            }
            Question::Workspace => {
                let places = Vec::from_iter(Some(cwd.clone()).filter(is_chosen));
                answers.workspace.extend(places.iter().cloned());
                Answer { places, ..Answer::default() }
            }
            Question::Remote { name, .. } => {
                let remotes = vec![name.clone().unwrap_or_else(|| "the default remote".into())];
                Answer { remotes, exists: true, is_partial: true, ..Answer::default() }
            }
            Question::GitCode { .. } => Answer { exists: true, is_partial: true, ..Answer::default() },
            Question::Model(_) => continue,
        };
        answers.given.insert(question, answer);
    }
}

fn is_home_or_above(folder: &Path) -> bool {
    let is_among_homes = ["/home", "/Users"].iter().any(|homes| folder.starts_with(homes));
    folder.parent().is_none() || folder == Path::new("/root") || (is_among_homes && folder.components().count() <= 3)
}
