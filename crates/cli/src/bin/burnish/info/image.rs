//! What an image records of its making.

use std::path::Path;

use anyhow::{Context, Result};

use super::Rows;

/// Every format has the recipe as plain text.
pub fn rows(path: &Path) -> Result<Rows> {
    const START: &[u8] = br#"{"version":"#;
    let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
    let text = bytes.windows(START.len()).position(|window| window == START).map_or(&[][..], |at| &bytes[at..]);
    let recipe =
        serde_json::Deserializer::from_slice(text).into_iter::<serde_json::Value>().next().and_then(Result::ok);
    let recipe = recipe.with_context(|| format!("{} has no record of being made by Burnish", path.display()))?;
    Ok(vec![("recipe", recipe.to_string())])
}
