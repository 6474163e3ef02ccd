//! Changes from the command line, such as `camera.fov=30`, made to a file's tables before they are read.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::value::{Fault, Result};

/// A change has no place in the file. What it sets has its number above this instead, where no text reaches.
const FIRST_PLACE: usize = usize::MAX / 2;

/// The number of the change that made what is at this place, if one did.
pub fn source(span: &Range<usize>) -> Option<usize> {
    span.start.checked_sub(FIRST_PLACE)
}

/// Whether this is the place of a table that nobody wrote, and that is there only to hold what a change sets.
pub fn is_implied(span: &Range<usize>) -> bool {
    source(span).is_some() && span.is_empty()
}

/// The first part of its key.
pub fn subject(change: &str) -> Option<String> {
    split(change)?.0.into_iter().next()
}

/// Shell tools print `.5`, which TOML does not take.
pub fn with_toml_number(change: &str) -> String {
    let number = |(key, value): (&str, &str)| {
        Some(format!("{key}={:?}", value.trim().parse::<f64>().ok().filter(|_| DeValue::parse(value.trim()).is_err())?))
    };
    change.rsplit_once('=').and_then(number).unwrap_or(change.into())
}

/// The parts of the key, and the text of the value.
fn split(change: &str) -> Option<(Vec<String>, &str)> {
    change.match_indices('=').find_map(|(at, _)| Some((steps(&change[..at])?, change[at + 1..].trim())))
}

/// `change` is a dotted key, in which a number picks from a list, an `=`, and a value. Text needs no quotes.
pub fn apply<'a>(root: &mut Spanned<DeValue<'a>>, change: &'a str, number: usize) -> Result<()> {
    let span = FIRST_PLACE + number..FIRST_PLACE + number;
    let fault = |problem: String| Fault { span: span.clone(), problem };
    let (steps, text) =
        split(change).ok_or_else(|| fault("expected KEY=VALUE, such as camera.fov=30 or objects.0.radius=2".into()))?;
    let value = match DeValue::parse(text) {
        Ok(value) => value.into_inner(),
        Err(cause) if text.starts_with(['[', '{', '"', '\'']) => return Err(fault(cause.message().into())),
        Err(_) => DeValue::String(text.into()),
    };

    let empty = || Spanned::new(span.clone(), DeValue::Table(DeTable::new()));
    let mut place = root;
    for (depth, step) in steps.iter().enumerate() {
        let so_far = steps[..depth].join(".");
        let index = step.parse::<usize>().ok();
        // The first item of a list that the file does not have.
        if index == Some(0) && place.span() == span && depth == 1 && so_far != "materials" {
            *place.get_mut() = DeValue::Array(Default::default());
        }
        place = match (place.get_mut(), index) {
            (DeValue::Table(table), _) => {
                table.entry(Spanned::new(span.clone(), step.clone().into())).or_insert_with(empty)
            }
            (DeValue::Array(list), index) => {
                let count = list.len();
                if index == Some(count) {
                    list.push(empty());
                }
                index.and_then(|index| list.get_mut(index)).ok_or_else(|| {
                    fault(format!(
                        "`{so_far}` is a list of {count}: pick one by its number from 0, or add one as {count}"
                    ))
                })?
            }
            _ => return Err(fault(format!("`{so_far}` is neither a table nor a list; set the whole of it"))),
        };
    }
    *place = placed(value, &(span.start..span.end + 1));
    Ok(())
}

/// The parts of a key. `objects[2]` is `objects.2`.
fn steps(key: &str) -> Option<Vec<String>> {
    let mut quote = None;
    let dotted = |letter: char| match (quote, letter) {
        (None, '[') => Some('.'),
        (None, ']') => None,
        _ => {
            quote = if quote.is_none() {
                Some(letter).filter(|letter| "\"'".contains(*letter))
            } else {
                quote.filter(|&open| open != letter)
            };
            Some(letter)
        }
    };
    let line = key.chars().filter_map(dotted).collect::<String>() + "=0";
    let document = DeTable::parse(&line).ok()?;
    let mut steps = Vec::new();
    let mut table = Some(document.get_ref());
    while let Some((key, value)) = table.and_then(|table| table.iter().next()) {
        steps.push(key.get_ref().to_string());
        table = value.get_ref().as_table();
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

fn placed<'a>(value: DeValue<'a>, span: &Range<usize>) -> Spanned<DeValue<'a>> {
    let again = |value: Spanned<DeValue<'a>>| placed(value.into_inner(), span);
    let value = match value {
        DeValue::Array(list) => DeValue::Array(list.into_iter().map(again).collect()),
        DeValue::Table(table) => DeValue::Table(
            table
                .into_iter()
                .map(|(key, value)| (Spanned::new(span.clone(), key.into_inner()), again(value)))
                .collect(),
        ),
        plain => plain,
    };
    Spanned::new(span.clone(), value)
}
