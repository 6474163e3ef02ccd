//! Checks that the modules of each crate form layers: each may use only those that are listed before it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// Each crate's root file, and its modules from the lowest up.
const CRATES: [(&str, &str); 4] = [
    (
        "crates/core/src/lib.rs",
        "scene film simd aabb render_space ray sampling bsdf medium texture shape geometry bvh material light camera \
         contact compiled interior shot splitting guide plan batch wave learning diagnosis world kernels",
    ),
    (
        "crates/formats/src/lib.rs",
        "error files color_space output film images assets import description mesh gltf pbrt staging readers scene_file",
    ),
    (
        "crates/cli/src/lib.rs",
        "source file_names denoise schedule render projection thumbnail compatibility reel vault goal shards merge \
         automatic_film checkpointer overwrite outputs",
    ),
    (
        "crates/cli/src/bin/burnish/main.rs",
        "words console process signals arguments progress tev diff info merge reference render scaling slurm",
    ),
];

pub fn check() -> Result<()> {
    CRATES.into_iter().try_for_each(|(root, layers)| check_crate(Path::new(root), layers))
}

fn check_crate(root: &Path, layers: &str) -> Result<()> {
    let layers: Vec<&str> = layers.split_whitespace().collect();
    let text = code_of(root)?;
    for module in
        text.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
    {
        ensure!(layers.contains(&module), "{}: `{module}` needs a place in xtask/src/layers.rs", root.display());
    }
    // A name that the root passes on belongs to the module that it comes from.
    let mut homes: BTreeMap<String, &str> = layers.iter().map(|&layer| (layer.into(), layer)).collect();
    for layer in &layers {
        homes.extend(names_after(&text, &format!("use {layer}::")).into_iter().map(|name| (name, *layer)));
    }
    for (height, layer) in layers.iter().enumerate() {
        for file in files_of(&root.with_file_name(layer))? {
            for name in names_after(&code_of(&file)?, "crate::") {
                match homes.get(&name) {
                    Some(home) if layers[..=height].contains(home) => {}
                    Some(home) => bail!("{}: `{layer}` must not use `{home}`, which is a higher layer", file.display()),
                    None => bail!("{}: `{layer}` must not use `{name}` from {}", file.display(), root.display()),
                }
            }
        }
    }
    Ok(())
}

/// The files of a module, without those of its tests, which may use anything.
fn files_of(module: &Path) -> Result<Vec<PathBuf>> {
    if !module.is_dir() {
        return Ok(vec![module.with_extension("rs")]);
    }
    let mut files = Vec::new();
    for entry in module.read_dir()? {
        let path = entry?.path();
        if path.is_dir() || path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs") {
            files.extend(files_of(&path)?);
        }
    }
    Ok(files)
}

/// A file's text without its comments and its tests.
fn code_of(file: &Path) -> Result<String> {
    let text = std::fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    Ok(lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
}

/// The first name of each path that follows `prefix`, also of those in braces.
fn names_after(code: &str, prefix: &str) -> BTreeSet<String> {
    let first_name = |path: &str| path.trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        let mut depth = 0;
        names.insert(first_name(rest));
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 {
                break;
            } else if depth == 1 && matches!(character, '{' | ',') {
                names.insert(first_name(&rest[at + 1..]));
            }
        }
    }
    names.remove("");
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_use_of_a_higher_layer_is_found_also_through_the_root() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("lib.rs");
        std::fs::write(&root, "mod low;\npub mod high;\npub use high::{Far, Thing};\nstruct Own;").unwrap();
        std::fs::write(root.with_file_name("high.rs"), "use crate::low::Part;").unwrap();
        let error = |low: &str| {
            std::fs::write(root.with_file_name("low.rs"), low).unwrap();
            check_crate(&root, "low high").err().map(|error| error.to_string()).unwrap_or_default()
        };
        assert_eq!(error("// crate::high\nuse crate::low::{Thing, self};"), "");
        assert!(error("fn f() { crate::high::g() }").contains("must not use `high`"));
        assert!(error("use crate::{low::{a, b}, Thing};").contains("must not use `high`"));
        assert!(error("use crate::Own;").contains("must not use `Own`"));
        assert!(check_crate(&root, "low").unwrap_err().to_string().contains("needs a place"));
    }
}
