//! Wavefront MTL: finds an OBJ file's libraries, and the materials that it names in them.

mod definition;
mod map;
mod material;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use burnish_core::scene::Material;
use definition::Definition;
use material::{Images, Translation};

use super::{Source, colors};
use crate::error::quoted;
use crate::files;

/// A material as some faces use it.
#[derive(Clone, Copy)]
pub struct Usage<'a> {
    /// The empty one is that of faces without a material.
    pub name: &'a str,
    pub has_vertex_colors: bool,
}

/// One for each of `usages`, or none unless the source is read with its materials. `lines` are those of `mtllib`.
pub fn materials(source: Source, lines: &[String], usages: &[Usage]) -> Result<Vec<Arc<Material>>, String> {
    let mut libraries = Libraries::new(source);
    let mut seen = HashSet::new();
    let names = lines.iter().filter(|line| seen.insert(*line)).flat_map(|line| library_names(source, line));
    let faults: Vec<String> = names.filter_map(|name| libraries.read(name).err()).collect();
    if !source.with_materials {
        return Ok(Vec::new());
    }
    if let Some(fault) = faults.into_iter().next() {
        return Err(fault);
    }
    libraries.complete(usages)?;

    let used: Vec<Option<&Definition>> = usages.iter().map(|usage| libraries.find(usage.name)).collect();
    let maps = used.iter().flatten().flat_map(|definition| definition.maps.values());
    source.assets.preload(maps.filter_map(|map| map.file.clone().ok()));
    let images = Images::new(source.assets);
    let material = |(usage, definition): (&Usage, Option<&Definition>)| match definition {
        Some(Definition { fault: Some(fault), .. }) => Err(fault.clone()),
        Some(definition) => Ok(Translation { definition, images: &images }.material(usage.has_vertex_colors)),
        None => Ok(colors::plain_material(usage.has_vertex_colors)),
    };
    usages.iter().zip(used).map(|entry| material(entry).map(Arc::new)).collect()
}

/// A line may list several files, and their names may have spaces, with quotes or without.
fn library_names<'a>(source: Source, line: &'a str) -> Vec<&'a str> {
    let exists =
        |name: &str| source.assets.resolve_exported(source.path, name).is_ok_and(|at| source.assets.exists(&at));
    let unquoted = |name: &'a str| name.trim().trim_matches('"');
    if exists(unquoted(line)) {
        return vec![unquoted(line)];
    }
    let mut names = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for word in line.split_inclusive([' ', '\t']) {
        end += word.len();
        if files::extension(unquoted(word).as_ref()) == "mtl" || end == line.len() {
            names.push(unquoted(&line[start..end]));
            start = end;
        }
    }
    names
}

/// The definitions of all libraries so far. Of two with one name, the first counts.
struct Libraries<'a> {
    source: Source<'a>,
    /// The identities of the files, so that each is read once however it is spelt.
    read: HashSet<std::path::PathBuf>,
    missing: Vec<String>,
    definitions: HashMap<String, Definition>,
    /// The name that each [`loosely`] spelt one stands for.
    loose_names: HashMap<String, String>,
}

impl<'a> Libraries<'a> {
    fn new(source: Source<'a>) -> Self {
        Self {
            source,
            read: HashSet::new(),
            missing: Vec::new(),
            definitions: HashMap::new(),
            loose_names: HashMap::new(),
        }
    }

    fn read(&mut self, name: &str) -> Result<(), String> {
        let assets = self.source.assets;
        let path = assets.resolve_exported(self.source.path, name)?;
        if !self.read.insert(assets.files.identity(&path)) {
            return Ok(());
        }
        assets.mention(&path);
        if !assets.exists(&path) {
            self.missing.push(path.display().to_string());
            return Ok(());
        }
        let bytes = assets.read(&path).map_err(|cause| cause.to_string())?;
        for (name, definition) in definition::parse(&files::text(&bytes), &path, assets) {
            let known = self.loose_names.entry(loosely(&name)).or_insert_with(|| name.clone());
            if name < *known {
                known.clone_from(&name);
            }
            self.definitions.entry(name).or_insert(definition);
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Option<&Definition> {
        self.definitions.get(name).or_else(|| self.definitions.get(self.loose_names.get(&loosely(name))?))
    }

    fn undefined<'b>(&self, usages: &[Usage<'b>]) -> Vec<&'b str> {
        let mut seen = HashSet::new();
        let names = usages.iter().map(|usage| usage.name);
        names.filter(|name| !name.is_empty() && self.find(name).is_none() && seen.insert(*name)).collect()
    }

    /// Looks for the materials that are still undefined, and warns of what is lacking after that.
    ///
    /// People rename a model and its library together, which leaves `mtllib` behind. So, like Blender, this also reads
    /// the library that has the model's name.
    fn complete(&mut self, usages: &[Usage]) -> Result<(), String> {
        let Source { assets, path, .. } = self.source;
        let mut undefined = self.undefined(usages);
        let namesake = namesake(path);
        if !undefined.is_empty() && assets.resolve_exported(path, &namesake).is_ok_and(|file| assets.exists(&file)) {
            self.read(&namesake)?;
            let before = std::mem::replace(&mut undefined, self.undefined(usages));
            if undefined.len() < before.len() {
                assets.note(path, format!("took materials from {namesake}, since no library that it names has them"));
            }
            if undefined.is_empty() {
                return Ok(());
            }
        }
        let warning = match (&self.missing[..], &undefined[..]) {
            ([], []) => return Ok(()),
            ([], [name]) => format!("the material {} is not defined, so it is grey", quoted(name)),
            ([], names) => {
                format!("the materials {} are not defined, so they are grey", listed(names, |name| quoted(name)))
            }
            ([library], _) => format!("its material library {library} is missing, so its materials are grey"),
            (libraries, _) => {
                format!(
                    "its material libraries {} are missing, so their materials are grey",
                    listed(libraries, String::clone)
                )
            }
        };
        assets.warn(path, warning);
        Ok(())
    }
}

/// Exporters change a name's letter case, or its spaces to underscores, in only one of the two files.
fn loosely(name: &str) -> String {
    name.to_lowercase().replace(' ', "_")
}

fn namesake(model: &Path) -> String {
    let unpacked = if files::last_extension(model) == "gz" { model.with_extension("") } else { model.into() };
    unpacked.with_extension("mtl").file_name().unwrap_or_default().to_string_lossy().into()
}

fn listed<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    const SHOWN: usize = 5;
    let more = if items.len() > SHOWN { format!(" and {} more", items.len() - SHOWN) } else { String::new() };
    items.iter().take(SHOWN).map(show).collect::<Vec<_>>().join(", ") + &more
}
