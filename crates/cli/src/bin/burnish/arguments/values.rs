//! Reads the values of flags.

use std::path::PathBuf;
use std::time::Duration;

use burnish_core::SimdLevel;
use burnish_core::film::{Pass, Tile};
use burnish_core::scene::{Named, Settings};
use burnish_formats::Format;
use burnish_formats::film::Split;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::value_parser;

const MOST_THREADS: i64 = 4096;

pub fn threads() -> impl TypedValueParser<Value = u16> {
    value_parser!(u16).range(1..=MOST_THREADS)
}

pub fn image() -> impl TypedValueParser<Value = (PathBuf, Format)> {
    PathBufValueParser::new().try_map(|path| Format::of(&path).map(|format| (path, format)))
}

pub fn svg() -> impl TypedValueParser<Value = PathBuf> {
    let is_svg = |path: &PathBuf| path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("svg"));
    PathBufValueParser::new().try_map(move |path| Some(path).filter(is_svg).ok_or("a plot is written as .svg"))
}

pub fn named<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::names()).map(|name| T::from_name(&name).expect("the name is one of them"))
}

pub fn pass() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::OPTIONAL.map(Pass::name))
        .map(|name| Pass::from_name(&name).expect("the name is one of them"))
}

pub fn change(text: &str) -> Result<String, &'static str> {
    text.contains('=').then(|| text.into()).ok_or("expected KEY=VALUE, such as camera.fov=30")
}

pub fn address(text: &str) -> Result<String, &'static str> {
    let has_port = text.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    has_port
        .then(|| text.into())
        .ok_or("expected HOST:PORT, such as 127.0.0.1:14158; a bare --tev goes after the scene")
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

pub fn simd_level() -> impl TypedValueParser<Value = SimdLevel> {
    PossibleValuesParser::new(["auto"].into_iter().chain(SimdLevel::names())).try_map(|name| {
        let level = SimdLevel::from_name(&name).unwrap_or_else(SimdLevel::best);
        level.check().map(|()| level)
    })
}

fn numbers<const N: usize>(text: &str, separators: &[char]) -> Option<[u32; N]> {
    text.split(separators).map(|number| number.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub fn size(text: &str) -> Result<(u32, u32), String> {
    let sides = numbers(text, &['x', 'X', '×'])
        .filter(|sides| sides.iter().all(|side| (1..=Settings::MAX_SIDE).contains(side)));
    sides.map(<_>::from).ok_or(format!("expected WIDTHxHEIGHT, each from 1 to {}", Settings::MAX_SIDE))
}

pub fn crop(text: &str) -> Result<Tile, &'static str> {
    let tile = numbers(text, &[',']).map(|[x, y, width, height]| Tile { x, y, width, height });
    tile.filter(|tile| tile.pixels() > 0)
        .ok_or("expected X,Y,WIDTH,HEIGHT in pixels from the top left, such as 0,0,64,64")
}

pub fn shard(text: &str) -> Result<(u32, u32), String> {
    let shard = numbers(text, &['/']).filter(|&[index, shards]| index < shards && shards <= Split::MAX_SHARDS);
    shard.map(<_>::from).ok_or(format!("expected I/N, with I from 0 to N - 1 and N at most {}", Split::MAX_SHARDS))
}

pub fn exposure(text: &str) -> Result<f32, String> {
    let stops = text.parse().ok().filter(|stops: &f32| stops.abs() <= Settings::MAX_EXPOSURE);
    stops.ok_or(format!("expected a number from -{0} to {0}", Settings::MAX_EXPOSURE))
}

pub fn noise(text: &str) -> Result<f64, &'static str> {
    let noise = text.parse().ok().filter(|&noise: &f64| noise > 0.0 && noise.is_finite());
    noise.ok_or("expected a number above 0, such as 0.01 for an error of 1%")
}

pub fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|factor| (1e-30..=1e30).contains(factor)).ok_or("expected a number from 1e-30 to 1e30")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    // To the parser, `10M` is ten months.
    let time = humantime::parse_duration(&text.to_lowercase()).ok().filter(|time| !time.is_zero());
    time.ok_or("expected a time above 0 with its unit, such as 500ms, 90s, 10m or 1h30m")
}
