//! The keys that each table may have. The reader refuses all others, and the JSON Schema is made of them.

use std::sync::LazyLock;

use burnish_core::scene::Named;

pub type LazyLayout = LazyLock<Layout>;

pub struct Layout {
    /// What such a table is called.
    pub name: &'static str,
    /// Those that go with every `type`.
    pub keys: Vec<Key>,
    /// Empty if the table has no `type`.
    pub kinds: Vec<Kind>,
    pub default_kind: Option<&'static str>,
}

/// One value of a table's `type`.
pub struct Kind {
    pub name: &'static str,
    pub help: &'static str,
    pub keys: Vec<Key>,
}

#[derive(Clone)]
pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub help: &'static str,
    pub is_required: bool,
}

/// How a value is written.
#[derive(Clone)]
pub enum Form {
    Number,
    Flag,
    Text,
    Color,
    Choice(Vec<&'static str>),
    /// A list of just so many.
    Tuple(usize, Box<Form>),
    List(Box<Form>),
    /// A table with keys of the user's choosing.
    Map(Box<Form>),
    Table(&'static LazyLayout),
    Either(Box<[Form; 2]>),
}

impl Form {
    pub fn named<T: Named>() -> Self {
        Self::Choice(T::names().collect())
    }

    pub fn vector() -> Self {
        Self::Number.times(3)
    }

    pub fn times(self, count: usize) -> Self {
        Self::Tuple(count, self.into())
    }

    pub fn or(self, other: Self) -> Self {
        Self::Either([self, other].into())
    }

    /// One that stands for all, or a list of them.
    pub fn one_or(self, count: usize) -> Self {
        self.clone().or(self.times(count))
    }
}

impl Layout {
    pub fn plain(name: &'static str, keys: impl Into<Vec<Key>>) -> Self {
        Self { name, keys: keys.into(), kinds: Vec::new(), default_kind: None }
    }
}

pub fn kind(name: &'static str, help: &'static str, keys: impl Into<Vec<Key>>) -> Kind {
    Kind { name, help, keys: keys.into() }
}

pub fn key(name: &'static str, form: Form, help: &'static str) -> Key {
    Key { name, form, help, is_required: false }
}

pub fn required(name: &'static str, form: Form, help: &'static str) -> Key {
    Key { is_required: true, ..key(name, form, help) }
}
