//! Splits the text formats into statements: a keyword, and the rest of its line.

use std::borrow::Cow;

use crate::error::quoted;

/// The start of the one comment that holds data: ZBrush's vertex colours.
const POLYPAINT: &str = "#MRGB ";

pub struct Statement<'a> {
    pub line: usize,
    pub keyword: &'a str,
    /// Trimmed. It may end in a comment, since a name may hold a `#`.
    pub rest: Cow<'a, str>,
}

/// Lines may end as on any system, and one that ends in a backslash goes on in the next.
pub fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut lines = (1..).zip(lines(text));
    std::iter::from_fn(move || {
        let (line, text) = lines
            .by_ref()
            .map(|(line, text)| (line, text.trim()))
            .find(|(_, text)| !text.is_empty() && (!text.starts_with('#') || text.starts_with(POLYPAINT)))?;
        let (keyword, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let mut rest = Cow::from(rest.trim_start());
        while rest.ends_with('\\') {
            let rest = rest.to_mut();
            rest.pop();
            rest.extend([" ", lines.next().map_or("", |(_, text)| text.trim())]);
        }
        Some(Statement { line, keyword, rest })
    })
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

impl Statement<'_> {
    /// The words before any comment.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        // Windows once wrote NaN as `1.#IND`.
        let comment = self.rest.match_indices('#').find(|&(at, _)| !self.rest[..at].ends_with('.'));
        self.rest[..comment.map_or(self.rest.len(), |(at, _)| at)].split_ascii_whitespace()
    }

    /// The first `N` words as numbers, zero where there are fewer, and how many there were. There must be `least`.
    pub fn numbers<const N: usize>(&self, least: usize) -> Result<([f64; N], usize), String> {
        let mut values = [0.0; N];
        let mut count = 0;
        for (value, word) in values.iter_mut().zip(self.words()) {
            *value = word.parse().or_else(|_| self.unusual_number(word))?;
            count += 1;
        }
        if count < least {
            return Err(format!("`{}` needs {least} numbers, but has {count}", self.keyword));
        }
        Ok((values, count))
    }

    #[cold]
    fn unusual_number(&self, word: &str) -> Result<f64, String> {
        if may_be_thousands(word) && self.words().any(|other| other.contains('.')) {
            return Err(format!("the comma in {} may mark thousands or decimals; write it with a point", quoted(word)));
        }
        decimal(word)
    }

    /// The rest as a name, which may have spaces, without a comment after it.
    pub fn name(&self) -> &str {
        self.rest.split_once(" # ").map_or(&*self.rest, |(name, _)| name).trim()
    }
}

pub fn number(word: &str) -> Result<f64, String> {
    word.parse().or_else(|_| {
        if ["nan(", "#IND", "#QNAN", "#INF"].iter().any(|windows| word.contains(windows)) {
            return Ok(f64::NAN);
        }
        let hint = if word.contains(',') { "; decimals need a point" } else { "" };
        Err(format!("{} is not a number{hint}", quoted(word)))
    })
}

/// A number whose decimals may follow a comma, as programs write it that go by the user's locale.
pub fn decimal(word: &str) -> Result<f64, String> {
    word.parse().or_else(|_| word.replace(',', ".").parse()).or_else(|_| match word.contains(',') {
        true if !word.contains('#') => {
            Err(format!("{} is not a number: it may have one point or one comma", quoted(word)))
        }
        _ => number(word),
    })
}

fn may_be_thousands(word: &str) -> bool {
    let parts = word.trim_start_matches(['-', '+']).split_once(',');
    parts.is_some_and(|(high, low)| (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3)
}
