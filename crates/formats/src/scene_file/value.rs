//! Typed reading of TOML values. Every error carries the place that it is about.

use std::ops::{Range, RangeInclusive};

use burnish_core::color::{Rgb, srgb_to_linear};
use burnish_core::scene::Named;
use glam::DVec3;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::changes;
use super::layout::{Key, Layout};
use crate::error::suggestion;

/// No number may be larger than this, which leaves single precision room to work.
const LARGEST: f64 = 1e30;
pub const ANY: RangeInclusive<f64> = -LARGEST..=LARGEST;
pub const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=LARGEST;
pub const POSITIVE: RangeInclusive<f64> = 1.0 / LARGEST..=LARGEST;
pub const SHARE: RangeInclusive<f64> = 0.0..=1.0;

pub struct Fault {
    pub span: Range<usize>,
    /// A second line is a hint.
    pub problem: String,
}

impl From<toml::de::Error> for Fault {
    fn from(error: toml::de::Error) -> Self {
        Self { span: error.span().unwrap_or(0..0), problem: error.message().into() }
    }
}

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

#[derive(Clone)]
pub struct Table<'a> {
    entries: &'a DeTable<'a>,
    span: Range<usize>,
}

impl<'a> Table<'a> {
    pub fn root(entries: &'a DeTable<'a>) -> Self {
        Self { entries, span: 0..0 }
    }

    pub fn fault(&self, problem: impl Into<String>) -> Fault {
        Fault { span: self.span.clone(), problem: problem.into() }
    }

    /// Refuses any key that a layout without kinds does not have.
    pub fn check(&self, layout: &Layout) -> Result<()> {
        self.allow(format_args!("the {} table", layout.name), layout.keys.iter().map(|key| key.name))
    }

    /// `what` is the table in words.
    fn allow(&self, what: std::fmt::Arguments, known: impl Iterator<Item = &'static str> + Clone) -> Result<()> {
        match self.entries.keys().find(|key| !known.clone().any(|known| known == key.get_ref())) {
            None => Ok(()),
            Some(key) => {
                let problem = format!(
                    "unknown key `{}` in {what}\n{}",
                    key.get_ref().escape_debug(),
                    suggestion(key.get_ref(), known)
                );
                Err(Fault { span: key.span(), problem })
            }
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        self.entries.iter().map(|(key, value)| Value { key: key.get_ref(), value })
    }

    pub fn get(&self, key: &'a str) -> Option<Value<'a>> {
        self.entries.get(key).map(|value| Value { key, value })
    }

    pub fn require(&self, key: &'a str) -> Result<Value<'a>> {
        self.get(key).ok_or_else(|| self.fault(format!("`{key}` is missing")))
    }

    /// Reads a key, or gives the default.
    pub fn or<T>(&self, key: &'a str, default: T, read: impl FnOnce(Value<'a>) -> Result<T>) -> Result<T> {
        self.get(key).map_or(Ok(default), read)
    }

    pub fn number(&self, key: &'a str, default: f64, range: RangeInclusive<f64>) -> Result<f64> {
        self.or(key, default, |value| value.number(range))
    }

    /// The table's `type`. Refuses any key that the layout does not have for it.
    pub fn kind(&self, layout: &Layout) -> Result<&'a str> {
        self.kind_or(layout, layout.default_kind)
    }

    pub fn kind_or(
        &self,
        Layout { name: what, keys, kinds, .. }: &Layout,
        default: Option<&'a str>,
    ) -> Result<&'a str> {
        let names = kinds.iter().map(|kind| kind.name);
        let name_of = |key: &Key| key.name;
        let common = keys.iter().map(name_of).chain(["type"]);
        let name = match (self.get("type"), default) {
            (Some(value), _) => value.one_of(names.clone())?,
            (None, Some(default)) => default,
            (None, None) => {
                self.allow(
                    format_args!("this {what}"),
                    kinds.iter().flat_map(|kind| &kind.keys).map(name_of).chain(common),
                )?;
                return Err(self.fault(match changes::is_implied(&self.span) {
                    true => format!("the scene file itself has no such {what} to change, and a new one needs a `type`"),
                    false => format!("this {what} has no `type`\n{}", suggestion("", names)),
                }));
            }
        };
        let own = kinds.iter().find(|kind| kind.name == name).map_or(&[][..], |kind| &kind.keys);
        let known = own.iter().map(name_of).chain(common);
        self.allow(format_args!("this `{name}` {what}"), known.clone()).map(|()| name).map_err(|mut fault| {
            let stray = self
                .values()
                .map(|value| value.key)
                .find(|key| !known.clone().any(|known| known == *key))
                .unwrap_or_default();
            let owners = kinds.iter().filter(|kind| kind.keys.iter().any(|key| key.name == stray));
            let owners: Vec<_> = owners.map(|kind| kind.name).collect();
            if !owners.is_empty() {
                fault.problem = format!(
                    "unknown key `{stray}` in this `{name}` {what}\nit goes with type = \"{}\"",
                    owners.join("\" or \"")
                );
            }
            fault
        })
    }
}

impl<'a> Value<'a> {
    /// `problem` follows the key's name.
    pub fn fault(self, problem: impl std::fmt::Display) -> Fault {
        Fault { span: self.value.span(), problem: format!("`{}` {problem}", self.key.escape_debug()) }
    }

    /// For the error of a file that this names.
    pub fn failure(self, cause: impl std::fmt::Display) -> Fault {
        Fault { span: self.value.span(), problem: cause.to_string() }
    }

    pub fn span(self) -> Range<usize> {
        self.value.span()
    }

    /// Whether it comes from the command line alone, and not from the file.
    pub fn is_a_change(self) -> bool {
        changes::source(&self.span()).is_some()
    }

    /// Whether it is a table that the file does not have, in which the command line sets some keys.
    pub fn is_implied(self) -> bool {
        changes::is_implied(&self.span())
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn table(self) -> Result<Table<'a>> {
        let entries = self.value.get_ref().as_table().ok_or_else(|| self.fault("must be a table"))?;
        Ok(Table { entries, span: self.value.span() })
    }

    pub fn list(self) -> Result<impl ExactSizeIterator<Item = Self>> {
        let hint = if self.is_table() { format!("\nwrite [[{}]], with two brackets", self.key) } else { String::new() };
        let items = self.value.get_ref().as_array().ok_or_else(|| self.fault(format!("must be a list{hint}")))?;
        Ok(items.iter().map(move |value| Self { value, ..self }))
    }

    /// A list of just `N` items. `what` is that in words.
    pub fn array<T: Copy + Default, const N: usize>(
        self,
        what: &str,
        read: impl Fn(Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let items =
            self.list().ok().filter(|items| items.len() == N).ok_or_else(|| self.fault(format!("must be {what}")))?;
        let mut array = [T::default(); N];
        for (place, item) in array.iter_mut().zip(items) {
            *place = read(item)?;
        }
        Ok(array)
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.fault("must be text in quotes"))
    }

    pub fn flag(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.fault("must be true or false"))
    }

    pub fn one_of(self, names: impl Iterator<Item = &'static str> + Clone) -> Result<&'a str> {
        let text = self.text()?;
        let known = names.clone().find(|&name| name == text);
        known.ok_or_else(|| self.fault(format!("cannot be \"{}\"\n{}", text.escape_debug(), suggestion(text, names))))
    }

    pub fn named<T: Named>(self) -> Result<T> {
        let name = self.one_of(T::names())?;
        Ok(T::from_name(name).expect("the name is one of them"))
    }

    fn integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64> {
        let float = || self.value.get_ref().as_float()?.as_str().parse().ok();
        let number = self
            .integer()
            .map(|integer| integer as f64)
            .or_else(float)
            .ok_or_else(|| self.fault("must be a number"))?;
        match (*range.start(), *range.end()) {
            _ if range.contains(&number) => Ok(number),
            _ if !number.is_finite() => Err(self.fault("must be a finite number")),
            _ if number.abs() > LARGEST => Err(self.fault(format!("must be within ±{LARGEST:e}"))),
            (0.0, LARGEST) => Err(self.fault("must not be negative")),
            (_, LARGEST) => Err(self.fault("must be above 0")),
            (low, high) => Err(self.fault(format!("must be from {low} to {high}"))),
        }
    }

    /// It may be written with a decimal point.
    pub fn whole(self, range: RangeInclusive<u64>) -> Result<u64> {
        let number = self.number(ANY)?;
        let whole = self.integer().or((number.fract() == 0.0).then_some(number as i128));
        let whole = whole.and_then(|whole| u64::try_from(whole).ok()).filter(|whole| range.contains(whole));
        whole.ok_or_else(|| self.fault(format!("must be a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn vector(self) -> Result<DVec3> {
        self.array("three numbers, such as [0, 1, 0]", |item| item.number(ANY)).map(DVec3::from)
    }

    pub fn direction(self) -> Result<DVec3> {
        self.vector()?.try_normalize().ok_or_else(|| self.fault("must not be zero"))
    }

    /// One number for all `N`, or a list of them.
    pub fn numbers<const N: usize>(self, range: RangeInclusive<f64>) -> Result<[f64; N]> {
        if !self.is_list() {
            return Ok([self.number(range)?; N]);
        }
        self.array(&format!("one number, or a list of {N}"), |item| item.number(range.clone()))
    }

    pub fn color(self, range: RangeInclusive<f64>) -> Result<Rgb> {
        let Ok(text) = self.text() else { return Ok(DVec3::from(self.numbers(range)?).as_vec3()) };
        let digits = text
            .strip_prefix('#')
            .filter(|digits| digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let packed = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, r, g, b] =
            packed.ok_or_else(|| self.fault("must be [r, g, b], one number, or \"#rrggbb\""))?.to_be_bytes();
        Ok([r, g, b].map(|level| srgb_to_linear(f32::from(level) / 255.0)).into())
    }

    /// This and every table within it.
    pub fn visit_tables(self, visit: &mut impl FnMut(&Table<'a>)) {
        if self.is_table() {
            for table in self.table().iter() {
                visit(table);
                table.values().for_each(|value| value.visit_tables(visit));
            }
        }
    }
}
