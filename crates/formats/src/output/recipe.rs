//! The line of JSON in which an image records how it was made.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// What it takes to make an image again. `docs/output.md` lists its keys.
pub type Recipe = serde_json::Map<String, serde_json::Value>;

/// In ASCII, which every format can hold.
pub(super) fn to_text(recipe: Recipe) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    serde_json::Value::from(recipe).to_string().encode_utf16().map(escape).collect()
}

/// The recipe of an image file, if it has one. Every format has it as plain text, ahead of the pixels.
pub fn read_recipe(path: &Path) -> io::Result<Option<Recipe>> {
    const START: &[u8] = br#"{"version":"#;
    const LONGEST_HEADER: u64 = 1 << 20;
    let mut bytes = Vec::new();
    File::open(path)?.take(LONGEST_HEADER).read_to_end(&mut bytes)?;
    let start = bytes.windows(START.len()).position(|window| window == START);
    Ok(start.and_then(|start| serde_json::Deserializer::from_slice(&bytes[start..]).into_iter().next()?.ok()))
}
