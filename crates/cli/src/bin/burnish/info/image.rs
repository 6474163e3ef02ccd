//! What an image records of its making.

use std::path::Path;

use anyhow::{Context, Result};

use super::Rows;

pub fn rows(path: &Path) -> Result<Rows> {
    let recipe = burnish_formats::read_recipe(path).with_context(|| path.display().to_string())?;
    let recipe = recipe.with_context(|| format!("{} has no record of being made by Burnish", path.display()))?;
    Ok(vec![("recipe", serde_json::Value::from(recipe).to_string())])
}
