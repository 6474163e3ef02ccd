//! Cuts a long list of objects or lights into pieces that are parsed one by one, in parallel.
//!
//! The parser takes about 5 kB for an object, so a whole file of them at once would take gigabytes.

use rayon::prelude::*;
use toml::de::DeTable;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::value::{Fault, Result, Table, Value};

const PIECE_BYTES: usize = 1 << 15;
const LISTS: [&str; 2] = ["objects", "lights"];

/// Whole items of a list. At least one more follows them, so the rest of the file still means what it did.
pub struct Piece<'a> {
    pub list: &'static str,
    start: usize,
    text: &'a str,
    /// Whether the items stand between commas, and not under headers.
    is_inline: bool,
}

pub fn find(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut depth = 0usize;
    let mut at_line_start = true;
    let mut is_root = true;
    // The list that is being passed, where its next piece starts, and whether it is inline.
    let mut open: Option<(&'static str, usize, bool)> = None;
    for token in Source::new(text).lex() {
        let kind = token.kind();
        let start = token.span().start();
        let end = token.span().end();
        let mut cut = None;
        if at_line_start && depth == 0 && kind == TokenKind::LeftSquareBracket {
            let name = text[start..].trim_start_matches('[');
            let goes_on = |list: &str, with: &str| name.strip_prefix(list).is_some_and(|rest| rest.starts_with(with));
            is_root = false;
            match (LISTS.into_iter().find(|list| goes_on(list, "]]")), open) {
                (Some(list), Some((same, _, false))) if list == same => cut = Some(start),
                (None, Some((list, _, false))) if goes_on(list, ".") => {}
                (list, _) => open = list.map(|list| (list, start, false)),
            }
        } else if at_line_start && depth == 0 && is_root {
            open = LISTS.into_iter().find(|&list| list == &text[start..end]).map(|list| (list, end, true));
        } else if let Some((_, from, true)) = &mut open {
            match (kind, depth) {
                (TokenKind::LeftSquareBracket, 0) => *from = end,
                (TokenKind::Comma, 1) => cut = Some(end),
                (TokenKind::Dot | TokenKind::LeftCurlyBracket, 0) => open = None,
                _ => {}
            }
        }
        if let (Some(cut), Some((list, from, is_inline))) = (cut, &mut open)
            && cut - *from >= PIECE_BYTES
        {
            pieces.push(Piece { list, start: *from, text: &text[*from..cut], is_inline: *is_inline });
            *from = cut;
        }
        match kind {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
        at_line_start = kind == TokenKind::Newline || at_line_start && kind == TokenKind::Whitespace;
    }
    pieces
}

/// The text with spaces where the pieces were, so that everything else keeps its place.
pub fn rest(text: &str, pieces: &[Piece]) -> String {
    let mut rest = text.to_string();
    pieces.iter().for_each(|piece| {
        rest.replace_range(piece.start..piece.start + piece.text.len(), &" ".repeat(piece.text.len()))
    });
    rest
}

impl Piece<'_> {
    fn read<T>(&self, read: &impl Fn(&Table, &mut Vec<T>) -> Result<()>) -> Result<Vec<T>> {
        let (before, after) = if self.is_inline { (format!("{}=[", self.list), "]") } else { (String::new(), "") };
        let text = [&before, self.text, after].concat();
        let mut made = Vec::new();
        let outcome = DeTable::parse(&text).map_err(Fault::from).and_then(|document| {
            let list = Table::root(document.get_ref()).require(self.list)?;
            list.list()?.try_for_each(|item| read(&item.table()?, &mut made))
        });
        let moved = |at: usize| (self.start + at).saturating_sub(before.len());
        outcome.map(|()| made).map_err(|fault| Fault { span: moved(fault.span.start)..moved(fault.span.end), ..fault })
    }
}

/// One of the root's lists, with the pieces that were cut from it.
pub struct List<'a> {
    parts: Vec<Part<'a>>,
}

enum Part<'a> {
    Item(Value<'a>),
    Piece(&'a Piece<'a>),
}

impl<'a> List<'a> {
    pub fn new(root: &Table<'a>, name: &'a str, pieces: &'a [Piece<'a>]) -> Result<Self> {
        let mut pieces = pieces.iter().filter(|piece| piece.list == name).peekable();
        let mut parts = Vec::new();
        for item in root.get(name).map(Value::list).transpose()?.into_iter().flatten() {
            parts.extend(
                std::iter::from_fn(|| pieces.next_if(|piece| piece.start <= item.span().start)).map(Part::Piece),
            );
            parts.push(Part::Item(item));
        }
        parts.extend(pieces.map(Part::Piece));
        Ok(Self { parts })
    }

    /// All that `read` makes of the items, in their order, or else the first fault.
    pub fn read<T: Send>(&self, read: impl Fn(&Table, &mut Vec<T>) -> Result<()> + Sync) -> Result<Vec<T>> {
        self.read_if(|_| true, read)
    }

    /// Like [`read`](Self::read), but may skip the items of a text that is not `wanted`.
    pub fn read_if<T: Send>(
        &self,
        wanted: impl Fn(&str) -> bool + Sync,
        read: impl Fn(&Table, &mut Vec<T>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let of_part = |part: &Part| match part {
            Part::Piece(piece) if wanted(piece.text) => piece.read(&read),
            Part::Piece(_) => Ok(Vec::new()),
            Part::Item(item) => {
                let mut made = Vec::new();
                read(&item.table()?, &mut made).map(|()| made)
            }
        };
        let made: Vec<Result<Vec<T>>> = self.parts.par_iter().map(of_part).collect();
        let mut all = Vec::with_capacity(made.iter().flatten().map(Vec::len).sum());
        made.into_iter().try_for_each(|made| made.map(|made| all.extend(made))).map(|()| all)
    }
}
