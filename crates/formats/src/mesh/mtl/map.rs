//! A statement that names a texture: its options, and its file.

use burnish_core::scene::{Channel, Named, Wrap};
use glam::Vec2;

use crate::mesh::statements::decimal;
use crate::mesh::textures::Resolved;

#[derive(Clone)]
pub struct Map {
    pub file: Resolved,
    /// The library and the line that name it.
    pub place: String,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub scale: Vec2,
    pub offset: Vec2,
    pub wrap: Wrap,
    pub channel: Option<Channel>,
    pub bump_multiplier: f32,
    /// A value of the image stands for base + gain · value.
    pub base: f32,
    pub gain: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            scale: Vec2::ONE,
            offset: Vec2::ZERO,
            wrap: Wrap::Repeat,
            channel: None,
            bump_multiplier: 1.0,
            base: 0.0,
            gain: 1.0,
        }
    }
}

/// The options and the file's name, which may have spaces. Exporters leave the name out for a map that is not there.
///
/// The format puts options before the name, but Maya and others write some after it.
pub fn parse(text: &str) -> Option<(Options, &str)> {
    let mut options = Options::default();
    let named = options.read(text);
    let mut rest = first_word(named).1;
    let mut name = named;
    while !rest.is_empty() {
        let mut all_options = options;
        let after = all_options.read(rest);
        if after.is_empty() {
            options = all_options;
            name = &named[..named.len() - rest.len()];
        }
        rest = first_word(after).1;
    }
    Some((options, name.trim_end().trim_matches('"'))).filter(|(_, name)| !name.is_empty())
}

impl Options {
    /// Reads those at the start of `text`, and returns the rest.
    fn read<'a>(&mut self, mut text: &'a str) -> &'a str {
        loop {
            let (option, mut rest) = first_word(text);
            match option.to_ascii_lowercase().as_str() {
                "-s" => self.scale = Vec2::from_slice(&numbers(&mut rest, [1.0; 3])),
                "-o" => self.offset = Vec2::from_slice(&numbers(&mut rest, [0.0; 3])),
                "-bm" => [self.bump_multiplier] = numbers(&mut rest, [1.0]),
                "-mm" => [self.base, self.gain] = numbers(&mut rest, [0.0, 1.0]),
                "-t" | "-boost" | "-texres" => _ = numbers(&mut rest, [0.0; 3]),
                "-clamp" => self.wrap = if word(&mut rest) == "on" { Wrap::Clamp } else { Wrap::Repeat },
                "-imfchan" => {
                    self.channel = match word(&mut rest).as_str() {
                        "m" => Some(Channel::Alpha),
                        "l" => Some(Channel::Rgb),
                        other => Channel::from_name(other),
                    }
                }
                "-blendu" | "-blendv" | "-cc" | "-type" | "-colorspace" => _ = word(&mut rest),
                _ => return text,
            }
            text = rest;
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Takes one off `text`, in lower case.
fn word(text: &mut &str) -> String {
    let (word, rest) = first_word(text);
    *text = rest;
    word.to_ascii_lowercase()
}

/// Takes as many off `text` as it has. The others keep their `values`.
fn numbers<const N: usize>(text: &mut &str, mut values: [f32; N]) -> [f32; N] {
    for value in &mut values {
        let (word, rest) = first_word(text);
        let Some(number) = decimal(word).ok().map(|number| number as f32).filter(|number| number.is_finite()) else {
            break;
        };
        *value = number;
        *text = rest;
    }
    values
}
