//! Splits a file into words, strings and brackets.

use super::report::{Place, Result};
use crate::error::quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// Without its quotes, and still escaped.
    Text(&'a str),
    Open,
    Close,
    End,
}

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    text: &'a str,
    /// Where the next token starts.
    pub place: Place,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, file: u32) -> Self {
        let mut tokens = Self { text, place: Place { file, line: 1, start: 0 } };
        tokens.skip_blanks();
        tokens
    }

    /// The first byte of the next token.
    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.place.start).copied()
    }

    #[inline]
    pub fn next(&mut self) -> Result<Token<'a>> {
        let rest = &self.text[self.place.start..];
        let length = length(rest);
        let token = match rest.as_bytes().first() {
            None => Token::End,
            Some(b'[') => Token::Open,
            Some(b']') => Token::Close,
            Some(b'"') => match rest[1..length].strip_suffix('"') {
                Some(text) => Token::Text(text),
                None => return Err(self.place.fault("this string does not end on its line")),
            },
            Some(_) => Token::Word(&rest[..length]),
        };
        self.place.start += length;
        self.skip_blanks();
        Ok(token)
    }

    /// Takes the next token if it is a short decimal, as nearly all of a mesh's numbers are. Both its digits and the
    /// power of ten are exact, so one division rounds it correctly (Clinger 1990, "How to Read Floating Point Numbers
    /// Accurately").
    #[inline]
    pub fn short_number(&mut self) -> Option<f64> {
        const MOST_DIGITS: usize = 15;
        let bytes = &self.text.as_bytes()[self.place.start..];
        let is_negative = *bytes.first()? == b'-';
        let mut digits = 0u64;
        let mut count = 0;
        let mut divisor = 1u64;
        let mut has_point = false;
        for &byte in &bytes[is_negative.into()..] {
            match byte {
                b'0'..=b'9' if count < MOST_DIGITS => {
                    digits = digits * 10 + u64::from(byte - b'0');
                    count += 1;
                    divisor *= if has_point { 10 } else { 1 };
                }
                b'.' if !has_point => has_point = true,
                0..=b' ' if count > 0 => {
                    self.place.start += count + usize::from(is_negative) + usize::from(has_point);
                    self.skip_blanks();
                    let size = digits as f64 / divisor as f64;
                    return Some(if is_negative { -size } else { size });
                }
                _ => break,
            }
        }
        None
    }

    #[inline]
    fn skip_blanks(&mut self) {
        let mut in_comment = false;
        while let Some(byte) = self.peek() {
            match byte {
                b'#' => in_comment = true,
                b'\r' | b'\n' => in_comment = false,
                _ if byte > b' ' && !in_comment => break,
                _ => {}
            }
            self.place.line = self.place.line.saturating_add((byte == b'\n').into());
            self.place.start += 1;
        }
    }
}

/// The length of the token that `text` starts with.
#[inline]
pub fn length(text: &str) -> usize {
    let bytes = text.as_bytes();
    match bytes.first() {
        Some(b'[' | b']') => 1,
        Some(b'"') => {
            let mut end = 1;
            loop {
                match bytes[end..] {
                    [b'\\', b'"' | b'\\', ..] => end += 2,
                    [b'"', ..] => return end + 1,
                    [] | [b'\r' | b'\n', ..] => return end,
                    _ => end += 1,
                }
            }
        }
        _ => bytes.iter().position(|byte| matches!(byte, 0..=b' ' | b'"' | b'#' | b'[' | b']')).unwrap_or(bytes.len()),
    }
}

/// Any other backslash is kept, since it most likely separates the folders of a Windows path.
pub fn unescaped(text: &str) -> String {
    if text.contains('\\') { text.replace("\\\"", "\"").replace("\\\\", "\\") } else { text.into() }
}

impl Token<'_> {
    pub fn described(self) -> String {
        match self {
            Self::Word(word) => quoted(word),
            Self::Text(text) => format!("the string {}", quoted(text)),
            Self::Open => "`[`".into(),
            Self::Close => "`]`".into(),
            Self::End => "the end of the file".into(),
        }
    }
}
