//! The syntax: a file is a list of statements, each a keyword, its arguments and its parameters.

use std::sync::atomic::AtomicBool;

use super::report::{Place, Result};
use super::tokens::{Token, Tokens, unescaped};
use crate::error::{quoted, suggestion};

pub const MOST_PARAMS: usize = 256;
pub const LARGEST: f64 = 1e30;

pub struct Statement {
    pub keyword: &'static str,
    pub place: Place,
    pub numbers: Box<[f64]>,
    pub names: Box<[String]>,
    pub params: Box<[Param]>,
    /// Whether the scene uses it. Only then does a parameter that nothing reads matter.
    pub consulted: AtomicBool,
}

pub struct Param {
    pub kind: Type,
    pub name: String,
    pub place: Place,
    /// One of these two is empty.
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    pub read: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    /// Points and vectors too.
    Number,
    /// Booleans too.
    Text,
    Texture,
    Rgb,
    Xyz,
    Blackbody,
    Spectrum,
}

const TYPES: [(Type, &str); 7] = [
    (Type::Number, "float integer point3 point normal point2 vector3 vector vector2 normal3"),
    (Type::Text, "string bool"),
    (Type::Rgb, "rgb color"),
    (Type::Texture, "texture"),
    (Type::Spectrum, "spectrum"),
    (Type::Blackbody, "blackbody"),
    (Type::Xyz, "xyz"),
];

/// What follows a keyword.
#[derive(Clone, Copy)]
enum Form {
    Numbers(usize),
    Names(usize),
    /// So many names, and then parameters.
    Described(usize),
    OneOrTwoNames,
    Word,
}

/// The commonest come first.
const FORMS: [(Form, &[&str]); 15] = [
    (Form::Names(0), &["AttributeBegin", "AttributeEnd", "TransformBegin", "TransformEnd", "ObjectEnd", "Identity"]),
    (Form::Numbers(16), &["Transform", "ConcatTransform"]),
    (Form::Numbers(3), &["Translate", "Scale"]),
    (Form::Numbers(4), &["Rotate"]),
    (Form::Names(1), &["ObjectInstance", "NamedMaterial", "ObjectBegin", "Include", "Import", "ColorSpace"]),
    (Form::Described(1), &["Shape", "Material", "MakeNamedMaterial", "LightSource", "AreaLightSource", "Attribute"]),
    (Form::Described(1), &["MakeNamedMedium", "Camera", "Film", "PixelFilter", "Sampler", "Integrator", "Accelerator"]),
    (Form::Described(3), &["Texture"]),
    (Form::Names(0), &["ReverseOrientation", "WorldBegin", "WorldEnd"]),
    (Form::Names(1), &["CoordinateSystem", "CoordSysTransform"]),
    (Form::OneOrTwoNames, &["MediumInterface"]),
    (Form::Numbers(9), &["LookAt"]),
    (Form::Word, &["ActiveTransform"]),
    (Form::Numbers(2), &["TransformTimes"]),
    (Form::Described(0), &["Option"]),
];

pub fn parse(text: &str, file: u32) -> Result<Vec<Statement>> {
    let mut tokens = Tokens::new(text, file);
    let mut statements = Vec::new();
    let keywords = || FORMS.iter().flat_map(|&(form, words)| words.iter().map(move |&word| (word, form)));
    loop {
        let place = tokens.place;
        let word = match tokens.next()? {
            Token::End => return Ok(statements),
            Token::Word(word) if word.starts_with(char::is_alphabetic) => word,
            other => {
                let hint = "several values of a parameter need brackets around them";
                return Err(place.fault(format!("expected a statement, but found {}\n{hint}", other.described())));
            }
        };
        let (keyword, form) = keywords().find(|&(keyword, _)| keyword == word).ok_or_else(|| {
            let hint = suggestion(word, keywords().map(|(keyword, _)| keyword));
            place.fault(format!("{} is not a pbrt statement\n{hint}", quoted(word)))
        })?;
        statements.push(statement(&mut tokens, keyword, form, place)?);
    }
}

fn statement(tokens: &mut Tokens, keyword: &'static str, form: Form, place: Place) -> Result<Statement> {
    let mut numbers = Vec::new();
    let mut names = Vec::new();
    let mut params = Vec::new();
    let lacks = |wanted: &str, found: Token| {
        place.fault(format!("`{keyword}` needs {wanted}, but meets {}", found.described()))
    };
    let name = |tokens: &mut Tokens| match (tokens.next()?, form) {
        (Token::Text(text), _) | (Token::Word(text), Form::Word) => Ok(unescaped(text)),
        (other, _) => Err(lacks("a name in quotes", other)),
    };
    match form {
        Form::Numbers(count) => {
            let bracketed = tokens.peek() == Some(b'[') && tokens.next()? == Token::Open;
            while numbers.len() < count {
                match (tokens.place, tokens.next()?) {
                    (at, Token::Word(word)) if !word.starts_with(char::is_uppercase) => {
                        numbers.push(number(word, at, false)?)
                    }
                    (_, other) => return Err(lacks(&format!("{count} numbers"), other)),
                }
            }
            if bracketed
                && let found = tokens.next()?
                && found != Token::Close
            {
                return Err(lacks(&format!("`]` after {count} numbers"), found));
            }
        }
        Form::Names(count) | Form::Described(count) => {
            names = (0..count).map(|_| name(tokens)).collect::<Result<_>>()?
        }
        Form::Word => names.push(name(tokens)?),
        Form::OneOrTwoNames => {
            names.push(name(tokens)?);
            names.push(if tokens.peek() == Some(b'"') { name(tokens)? } else { names[0].clone() });
        }
    }
    while matches!(form, Form::Described(_)) && tokens.peek() == Some(b'"') {
        if params.len() == MOST_PARAMS {
            return Err(place.fault(format!("a statement may have at most {MOST_PARAMS} parameters")));
        }
        params.push(param(tokens)?);
    }
    let numbers = numbers.into();
    let names = names.into();
    let params = params.into();
    Ok(Statement { keyword, place, numbers, names, params, consulted: false.into() })
}

fn param(tokens: &mut Tokens) -> Result<Param> {
    let place = tokens.place;
    let declaration = if let Token::Text(text) = tokens.next()? { text } else { "" };
    let mut words = declaration.split_whitespace();
    let (Some(kind), Some(name), None) = (words.next(), words.next(), words.next()) else {
        return Err(place.fault("a parameter starts with its type and its name, such as \"float radius\""));
    };
    let types = || TYPES.iter().flat_map(|&(kind, words)| words.split(' ').map(move |word| (word, kind)));
    let (_, kind) = types().find(|&(word, _)| word == kind).ok_or_else(|| {
        place.fault(format!("{} is not a type\n{}", quoted(kind), suggestion(kind, types().map(|(word, _)| word))))
    })?;
    let takes_text = matches!(kind, Type::Text | Type::Texture | Type::Spectrum);
    let takes_numbers = !matches!(kind, Type::Text | Type::Texture);
    // Exporters write NaN for the normals and texture coordinates of degenerate faces.
    let may_be_nan = matches!(name, "N" | "S" | "uv" | "st");
    let mut numbers = Vec::new();
    let mut texts = Vec::new();
    let bracketed = tokens.peek() == Some(b'[') && tokens.next()? == Token::Open;
    loop {
        if bracketed && takes_numbers && texts.is_empty() {
            numbers.extend(std::iter::from_fn(|| tokens.short_number()));
        }
        match (tokens.place, tokens.next()?) {
            (at, Token::Word(word)) if takes_numbers && texts.is_empty() => numbers.push(number(word, at, may_be_nan)?),
            (_, Token::Text(text) | Token::Word(text @ ("true" | "false"))) if takes_text && numbers.is_empty() => {
                texts.push(unescaped(text));
            }
            (_, Token::Close) if bracketed => break,
            (_, Token::End) => return Err(place.fault("the file is cut off in this parameter")),
            (at, other) => {
                return Err(at.fault(format!("{} cannot be a value of {}", other.described(), quoted(declaration))));
            }
        }
        if !bracketed {
            break;
        }
    }
    numbers.shrink_to_fit();
    Ok(Param { kind, name: name.into(), place, numbers, texts, read: false.into() })
}

#[inline]
fn number(word: &str, place: Place, may_be_nan: bool) -> Result<f64> {
    match crate::mesh::number(word) {
        Ok(value) if value.abs() <= LARGEST || may_be_nan => Ok(value),
        Ok(_) => Err(place.fault(format!("{} is not a number within ±{LARGEST:e}", quoted(word)))),
        Err(cause) => Err(place.fault(cause)),
    }
}
