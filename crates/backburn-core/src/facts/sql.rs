//! Telling a query that only reads from SQL that may do anything.

#[rustfmt::skip]
const FORBIDDEN: [&str; 13] =
    ["insert", "update", "delete", "merge", "replace", "into", "copy", "analyze", "analyse", "lock", "create", "drop", "exec"];

/// The words that may stand before a bracket. Any other function could write, read files or call out.
#[rustfmt::skip]
const HARMLESS: [&str; 66] = [
    "select", "from", "join", "on", "using", "where", "and", "or", "not", "in", "exists", "any", "all", "as", "by", "having",
    "when", "then", "else", "over", "filter", "union", "except", "intersect", "values", "between", "distinct", "count", "sum",
    "avg", "min", "max", "coalesce", "nullif", "ifnull", "cast", "round", "abs", "floor", "ceil", "lower", "upper", "length",
    "trim", "substr", "substring", "concat", "now", "date", "date_trunc", "extract", "strftime", "to_char", "row_number", "rank",
    "dense_rank", "lag", "lead", "array_agg", "string_agg", "group_concat", "greatest", "least", "numeric", "decimal", "varchar",
];

/// Dialects differ over comments, escapes and dollar quotes, so a query with any of them is not plainly a read.
pub fn only_reads(query: &str) -> bool {
    let query = query.trim().trim_end_matches(';').to_ascii_lowercase();
    if query.contains([';', '\\', '$', '#']) || query.contains("--") || query.contains("/*") {
        return false;
    }
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    // Text in quotes is checked as if it were code, which can only refuse more.
    let mut words = query.split(|c| !is_word(c)).filter(|word| !word.is_empty());
    let calls_only_harmless = query.match_indices('(').all(|(at, _)| {
        let before = query[..at].trim_end();
        let rest = before.trim_end_matches(is_word);
        let name = &before[rest.len()..];
        !rest.trim_end().ends_with('.')
            && if name.is_empty() { !rest.ends_with(['"', '`', ']', '\'']) } else { HARMLESS.contains(&name) }
    });
    words.next().is_some_and(|first| ["select", "with", "show", "explain"].contains(&first))
        && words.all(|word| !FORBIDDEN.contains(&word))
        && calls_only_harmless
}
