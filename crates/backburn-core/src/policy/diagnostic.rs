//! Errors in a policy file, shown as a compiler would show them.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

use crate::problem::Problem;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Diagnostic {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub message: String,
    pub help: Option<String>,
    #[serde(skip)]
    range: Range<usize>,
}

/// Everything that is wrong with one file. It displays as one line a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    pub diagnostics: Vec<Diagnostic>,
    source: String,
}

impl LoadError {
    pub(super) fn new(file: &str, source: &str, problems: impl IntoIterator<Item = (Problem, Range<usize>)>) -> Self {
        let diagnostics = problems.into_iter().map(|(problem, range)| {
            let range = source.floor_char_boundary(range.start)..source.floor_char_boundary(range.end.max(range.start));
            let before = &source[..range.start];
            Diagnostic {
                file: text::visible(file).into(),
                line: before.matches('\n').count() + 1,
                column: before.chars().rev().take_while(|c| *c != '\n').count() + 1,
                message: text::visible(&text::shorten(&problem.message, 400)).into(),
                help: problem.help.map(|help| text::visible(&help).into()),
                range,
            }
        });
        Self { diagnostics: diagnostics.collect(), source: source.into() }
    }

    /// Each problem under its line of the file, in ANSI colours.
    pub fn render(&self) -> String {
        let render = |diagnostic: &Diagnostic| {
            let underline = AnnotationKind::Primary.span(diagnostic.range.clone());
            let snippet = Snippet::source(&self.source).path(&diagnostic.file).fold(true).annotation(underline);
            let help = diagnostic.help.iter().map(|help| Level::HELP.message(help));
            Renderer::styled()
                .render(&[Level::ERROR.primary_title(&diagnostic.message).element(snippet).elements(help)])
        };
        self.diagnostics.iter().map(render).collect::<Vec<_>>().join("\n\n")
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.line, self.column, self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for LoadError {}
