//! The syntax of PLY: a header that declares elements, and then their numbers as text or in either byte order.

use super::statements::{decimal, number, statements};
use crate::error::quoted;
use crate::files;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Type {
    fn named(name: &str) -> Result<Self, String> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return Err(format!("{} is not a PLY type", quoted(name))),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    pub kind: Type,
    /// The type of the length, if this is a list.
    pub length: Option<Type>,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Encoding {
    #[default]
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Default)]
pub struct Header {
    encoding: Option<Encoding>,
    pub elements: Vec<Element>,
    /// The images that MeshLab's `TextureFile` comments name.
    pub textures: Vec<String>,
}

/// The numbers that are still to be read.
pub struct Body<'a> {
    rest: &'a [u8],
    encoding: Encoding,
}

pub fn open(bytes: &[u8]) -> Result<(Header, Body<'_>), String> {
    const END: &[u8] = b"end_header";
    if !files::text(&bytes[..bytes.len().min(64)]).trim_start().to_lowercase().starts_with("ply") {
        return Err("this is not a PLY file: it does not start with `ply`".into());
    }
    let starts_line =
        |at: usize| bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)).is_some_and(|byte| b"\r\n".contains(byte));
    let end = (0..bytes.len())
        .find(|&at| bytes[at..].get(..END.len()).is_some_and(|word| word.eq_ignore_ascii_case(END)) && starts_line(at));
    let end = end.ok_or("the file is cut off in its header, which has no `end_header`")?;
    let mut header = Header::default();
    for statement in statements(&files::text(&bytes[..end])) {
        let keyword = statement.keyword.to_lowercase();
        header.read(&keyword, &statement.rest).map_err(|cause| format!("line {}: {cause}", statement.line))?;
    }
    let rest = &bytes[end + END.len()..];
    let rest = &rest[rest.iter().take_while(|byte| b" \t".contains(byte)).count()..];
    let rest = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
    let body = Body { rest, encoding: header.encoding.ok_or("the header has no `format` line")? };

    // A header may lie, so nothing is allocated before its counts are known to fit the file.
    let mut room = rest.len() + usize::from(body.encoding == Encoding::Text);
    for Element { name, count, properties } in &header.elements {
        let least = |property: &Property| {
            if body.encoding == Encoding::Text { 2 } else { property.length.unwrap_or(property.kind).size() }
        };
        let needed = count.saturating_mul(properties.iter().map(least).sum());
        room = room.checked_sub(needed).ok_or_else(|| {
            format!(
                "the header promises {count} of {}, more than a file of {} bytes can hold; is it cut off?",
                quoted(name),
                bytes.len()
            )
        })?;
    }
    Ok((header, body))
}

impl Header {
    fn read(&mut self, keyword: &str, rest: &str) -> Result<(), String> {
        let lower = rest.to_lowercase();
        let words: Vec<&str> = lower.split_ascii_whitespace().collect();
        let property = match (keyword, &words[..]) {
            ("property", ["list", length, kind, name, ..]) => (name, kind, Some(Type::named(length)?)),
            ("property", [kind, name, ..]) => (name, kind, None),
            _ => return self.read_other(keyword, &words, rest),
        };
        let element = self.elements.last_mut().ok_or("a property comes before any element")?;
        element.properties.push(Property {
            name: (*property.0).into(),
            kind: Type::named(property.1)?,
            length: property.2,
        });
        Ok(())
    }

    fn read_other(&mut self, keyword: &str, words: &[&str], rest: &str) -> Result<(), String> {
        match (keyword, words) {
            ("format", ["ascii", ..]) => self.encoding = Some(Encoding::Text),
            ("format", ["binary_little_endian", ..]) => self.encoding = Some(Encoding::LittleEndian),
            ("format", ["binary_big_endian", ..]) => self.encoding = Some(Encoding::BigEndian),
            ("element", [name, count]) => {
                let count = count.parse().map_err(|_| format!("{} is not a count", quoted(count)))?;
                self.elements.push(Element { name: (*name).into(), count, properties: Vec::new() });
            }
            ("comment", ["texturefile", _, ..]) => {
                self.textures.extend(rest.split_once([' ', '\t']).map(|(_, name)| name.trim().trim_matches('"').into()))
            }
            ("format" | "element" | "property", _) => {
                return Err(format!("cannot read the {keyword} {}", quoted(rest)));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Body<'_> {
    #[inline]
    pub fn next(&mut self, kind: Type) -> Result<f64, String> {
        if self.encoding == Encoding::Text {
            // A float gets the same value as in a binary file.
            return self.word(kind).map(|value| if kind == Type::F32 { f64::from(value as f32) } else { value });
        }
        Ok(match kind {
            Type::I8 => i8::from_le_bytes(self.bytes()?).into(),
            Type::U8 => u8::from_le_bytes(self.bytes()?).into(),
            Type::I16 => i16::from_le_bytes(self.bytes()?).into(),
            Type::U16 => u16::from_le_bytes(self.bytes()?).into(),
            Type::I32 => i32::from_le_bytes(self.bytes()?).into(),
            Type::U32 => u32::from_le_bytes(self.bytes()?).into(),
            Type::F32 => f32::from_le_bytes(self.bytes()?).into(),
            Type::F64 => f64::from_le_bytes(self.bytes()?),
        })
    }

    /// Reads a list into `values`.
    #[inline]
    pub fn list(&mut self, length: Type, kind: Type, values: &mut Vec<f64>) -> Result<(), String> {
        let length = self.next(length)?;
        if length != length as u32 as f64 {
            return Err(format!("{length} is not the length of a list; do the header's counts match the file?"));
        }
        if length as usize > self.rest.len() {
            return Err(format!("a list of {length} numbers does not fit: {CUT_OFF}"));
        }
        values.clear();
        for _ in 0..length as usize {
            values.push(self.next(kind)?);
        }
        Ok(())
    }

    /// Fails if more numbers follow, and not just padding or a remark.
    pub fn finish(mut self) -> Result<(), String> {
        let is_padding = |byte: &u8| byte.is_ascii_whitespace() || [0, 0x1a].contains(byte);
        let has_more = if self.encoding == Encoding::Text {
            self.word(Type::F64).is_ok()
        } else {
            !self.rest.iter().all(is_padding)
        };
        if has_more { Err("there is more data than the header's counts promise".into()) } else { Ok(()) }
    }

    /// In little-endian order.
    #[inline]
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], &'static str> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk::<N>().ok_or(CUT_OFF)?;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        self.rest = rest;
        Ok(bytes)
    }

    fn word(&mut self, kind: Type) -> Result<f64, String> {
        let word = self.rest.trim_ascii_start();
        let rest = &mut self.rest;
        let (word, after) = word.split_at(word.iter().position(u8::is_ascii_whitespace).unwrap_or(word.len()));
        *rest = after;
        if word.is_empty() {
            return Err(CUT_OFF.into());
        }
        let word = String::from_utf8_lossy(word);
        if matches!(kind, Type::F32 | Type::F64) { decimal(&word) } else { number(&word) }
    }
}

const CUT_OFF: &str = "the file is cut off here";
