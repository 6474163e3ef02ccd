//! Errors that name a file, and show the place in it where there is one.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Of a longer line, such as one that holds a whole mesh, only a few words are shown.
const LONGEST_LINE: usize = 2000;

/// A message for the user, with the file and the place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub fn new(path: &Path, problem: impl fmt::Display) -> Self {
        Self(format!("{}: {problem}", path.display()))
    }

    /// Quotes the lines of `text` that `span` is in.
    pub(crate) fn in_text(path: &Path, text: &str, span: Range<usize>, problem: &str) -> Self {
        let path = path.to_string_lossy();
        let (title, hint) = problem.split_once('\n').unzip();
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        // Of a table or a list that goes on for many lines, the first is enough.
        let span = span.start..text[span.clone()].find(['\r', '\n']).map_or(span.end, |length| span.start + length);
        let (before, after) = text.split_at(span.start);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        if span.start - line_start + after.find('\n').unwrap_or(after.len()) > LONGEST_LINE {
            let line = before.matches('\n').count() + 1;
            let column = before[line_start..].chars().count() + 1;
            let problem = problem.replace('\n', "; ");
            return Self(format!("{path}:{line}:{column}: {problem}\n  at {}", quoted(after)));
        }
        let snippet = Snippet::source(text).path(&*path).annotation(AnnotationKind::Primary.span(span).label(hint));
        let report = Level::ERROR.no_name().primary_title(title.unwrap_or(problem)).element(snippet);
        Self(Renderer::plain().render(&[report]))
    }
}

/// "did you mean …?" if one of `known` is near `word`, and else a list of them.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 24;
    let (word, known): (String, Vec<&str>) =
        (word.to_lowercase().chars().take(100).collect(), known.into_iter().collect());
    let likeness = |name: &&str| {
        let name = name.to_lowercase();
        strsim::jaro_winkler(&word, &name).max(strsim::normalized_damerau_levenshtein(&word, &name) + 0.2)
    };
    match known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "there are none".into(),
        Some(nearest) if likeness(nearest) >= 0.8 => format!("did you mean `{nearest}`?"),
        Some(_) => {
            let more = if known.len() > MOST_LISTED { ", …" } else { "" };
            format!("expected one of `{}`{more}", known[..known.len().min(MOST_LISTED)].join("`, `"))
        }
    }
}

/// The start of a word from a file, safe to print.
pub(crate) fn quoted(word: &str) -> String {
    format!("`{}`", word.chars().take(40).flat_map(char::escape_debug).collect::<String>())
}
