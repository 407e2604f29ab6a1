//! Omnigent's CEL, which is one expression from any event to a verdict and updates of shared state.
//!
//! It is specialised to each type of event ([`event`]), split into its outcomes ([`outcomes`]), and its state is
//! turned into declared memory ([`state`]).

pub mod event;
pub mod outcomes;
pub mod state;
pub mod term;

use backburn_core::problem::Problem;
use backburn_core::text;
use cel::common::ast::IdedExpr;

const MAX_BYTES: usize = 16 << 10;
const MAX_DEPTH: u16 = 48;
/// Enough for the parser, and for walking the longest chain of operators, unoptimised.
pub const STACK: usize = 128 << 20;

pub fn parse(source: &str) -> Result<IdedExpr, Problem> {
    if source.len() > MAX_BYTES {
        return Err(Problem::new(format!("the expression is longer than the limit of {MAX_BYTES} bytes")));
    }
    // An empty environment has no macros, so `has` and the loops arrive as the calls that were written.
    let parsed = cel::Env::default().parser().max_recursion_depth(MAX_DEPTH).parse_with_source_info(source);
    parsed.map(|(parsed, _)| parsed).map_err(|errors| {
        let cause = errors.errors.first().map_or("", |error| error.msg.as_str());
        let cause = cause.split(" expecting {").next().unwrap_or(cause);
        Problem::new(format!("not a valid expression: {}", text::shorten(cause, 120)))
    })
}
