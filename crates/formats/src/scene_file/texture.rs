//! A material's parameters: plain values, or textures.

use std::ops::RangeInclusive;
use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::{Channel, Encoding, ImageTexture, Input, Texture, Wrap};
use glam::{Affine2, DVec2};

use super::Context;
use super::layout::{Form, Layout, LazyLayout, key, kind, required};
use super::value::{ANY, NOT_NEGATIVE, POSITIVE, Result, Table, Value};
use crate::images::Interpretation;

pub static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let image = [
        required("file", Form::Text, "The image"),
        key("encoding", Form::named::<Encoding>(), "What integer pixels mean"),
        key("channel", Form::named::<Channel>(), "The colour, or one channel as a grey"),
        key("wrap", Form::named::<Wrap>().one_or(2), "What lies beyond the edges, or one for u and one for v"),
        key("filter", Form::Choice(FILTERS.into()), "How pixels are blended"),
        key("scale", Form::Number.one_or(2), "How often the image repeats"),
        key("rotate", Form::Number, "Degrees, after the scale"),
        key("translate", Form::Number.one_or(2), "Added to (u, v) last"),
    ];
    let size = key("size", Form::Number, "Of a cell, in scene units");
    let checker = [key("even", Form::Color, "One colour"), key("odd", Form::Color, "The other"), size.clone()];
    let octaves = key("octaves", Form::Number, "Each halves the size");
    let noise = [key("low", Form::Color, "The least value"), key("high", Form::Color, "The greatest"), size, octaves];
    let kinds = vec![
        kind("image", "An image over the surface's (u, v)", image),
        kind("checker", "Cubes in world space", checker),
        kind("noise", "Gradient noise in world space", noise),
        kind("vertex_colors", "A mesh's own colours", []),
    ];
    Layout { name: "texture", keys: vec![key("factor", Form::Color, "Multiplies it")], kinds, default_kind: None }
});

const FILTERS: [&str; 2] = ["linear", "nearest"];

/// What a parameter is, which decides how it may be written and how an image is read for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Color,
    /// Three numbers that are not a colour.
    Data,
    Scalar,
    Opacity,
}

pub fn input(value: Value, role: Role, range: RangeInclusive<f64>, context: Context) -> Result<Input> {
    let plain = |value: Value, range| match role {
        Role::Color | Role::Data => value.color(range),
        Role::Scalar | Role::Opacity => Ok(Rgb::splat(value.number(range)? as f32)),
    };
    if let Some(name) = value.text().ok().filter(|text| text.contains('.') && text.parse::<f64>().is_err()) {
        return Err(value.fault(format!("cannot be a bare file name\nwrite {{ type = \"image\", file = {name:?} }}")));
    }
    if !value.is_table() {
        return plain(value, range).map(Input::from);
    }
    let table = &value.table()?;
    let level = |key, default: f32| table.or(key, Rgb::splat(default), |value| plain(value, range.clone()));
    let size = || table.number("size", 1.0, POSITIVE);
    let texture = match table.kind(&LAYOUT)? {
        "image" => Texture::Image(image(table, role, context)?),
        "checker" => Texture::Checker { even: level("even", 0.1)?, odd: level("odd", 0.9)?, size: size()? },
        "noise" => {
            let octaves = table.or("octaves", 4, |value| value.whole(1..=12))? as u32;
            Texture::Noise { low: level("low", 0.0)?, high: level("high", 1.0)?, size: size()?, octaves }
        }
        _ => Texture::VertexColors,
    };
    let factor =
        table.or("factor", Rgb::ONE, |value| plain(value, if *range.start() < 0.0 { ANY } else { NOT_NEGATIVE }))?;
    Ok(Input { factor, texture: Some(Arc::new(texture)) })
}

fn image(table: &Table, role: Role, context: Context) -> Result<ImageTexture> {
    let wrap = |value: Value| {
        if !value.is_list() {
            return Ok([value.named()?; 2]);
        }
        value.array("one name, or one for u and one for v", Value::named)
    };
    let pair =
        |key, default| table.or(key, [default; 2], |value| value.numbers(ANY)).map(|pair| DVec2::from(pair).as_vec2());
    let angle = table.number("rotate", 0.0, ANY)?.to_radians() as f32;
    let transform = Affine2::from_scale_angle_translation(pair("scale", 1.0)?, angle, pair("translate", 0.0)?);
    let interpretation = match role {
        Role::Color if table.get("encoding").is_none() => Interpretation::Stated,
        Role::Color => Interpretation::StatedForFloats,
        Role::Data | Role::Scalar | Role::Opacity => Interpretation::Raw,
    };
    let image = context.image(table, interpretation)?;
    let channel = if role == Role::Opacity && image.has_alpha() { Channel::Alpha } else { Channel::Rgb };
    Ok(ImageTexture {
        encoding: table.or(
            "encoding",
            if role == Role::Color { Encoding::Srgb } else { Encoding::Linear },
            Value::named,
        )?,
        channel: table.or("channel", channel, Value::named)?,
        wrap: table.or("wrap", [Wrap::Repeat; 2], wrap)?,
        nearest: table.or("filter", "linear", |value| value.one_of(FILTERS.into_iter()))? == "nearest",
        transform,
        image,
    })
}
