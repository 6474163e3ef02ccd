//! The materials in use. What each needs of meshes and images is known before any of those is read.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, LazyLock};

use burnish_core::scene::{Finish, Material, Mesh};

use super::material::{Paint, convert};
use super::schema::{self, Map, Whole};
use super::textures::Textures;
use super::{At, File, Result};

/// A mesh has its `uvs` and two more.
const MOST_UV_SETS: usize = 3;

static DEFAULT: LazyLock<schema::Material> = LazyLock::new(schema::Material::default);

/// What a material asks of a mesh.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Needs {
    /// The n of each `TEXCOORD_n`. Tangents follow the first.
    pub uv_sets: Vec<usize>,
    pub tangents: bool,
}

struct Recipe<'a> {
    source: &'a schema::Material,
    maps: Vec<&'a Map>,
    needs: Needs,
}

pub struct Palette<'a> {
    file: &'a File<'a>,
    with_materials: bool,
    /// For each material of the file.
    replacements: Vec<Option<Arc<Material>>>,
    /// `None` is glTF's default material.
    recipes: BTreeMap<Option<Whole>, Recipe<'a>>,
    made: BTreeMap<(Option<Whole>, Paint, bool), Arc<Material>>,
}

impl<'a> Palette<'a> {
    pub fn new(file: &'a File, with_materials: bool) -> Self {
        let replacement = |material: &schema::Material| file.import.replacement(material.name.as_deref()?);
        let replacements = file.document.materials.iter().map(replacement).collect();
        Self { file, with_materials, replacements, recipes: BTreeMap::new(), made: BTreeMap::new() }
    }

    fn replacement(&self, index: Option<Whole>) -> Option<&Arc<Material>> {
        self.replacements.get(index?.0)?.as_ref()
    }

    /// Puts a material in use.
    pub fn needs(&mut self, index: Option<Whole>) -> Result<Needs> {
        let own = index.map(|index| index.of("materials", &self.file.document.materials)).transpose()?;
        if let Some(replacement) = self.replacement(index) {
            return Ok(Needs { uv_sets: vec![0], tangents: replacement.normal.is_some() || is_brushed(replacement) });
        }
        let recipe = match self.recipes.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let mut recipe = Recipe::new(own.filter(|_| self.with_materials).unwrap_or(&DEFAULT));
                if recipe.needs.uv_sets.len() > MOST_UV_SETS {
                    let what = format!("a material with more than {MOST_UV_SETS} sets of texture coordinates");
                    self.file.unfaithful(format!("materials[{}]", index.unwrap_or_default()), what, "its first set");
                    recipe.needs.uv_sets.truncate(MOST_UV_SETS);
                }
                place.insert(recipe)
            }
        };
        Ok(recipe.needs.clone())
    }

    /// Those of the materials in use.
    pub fn read_textures(&self) -> Result<Textures<'a>> {
        let mut textures = Textures::new(self.file);
        for (index, recipe) in &self.recipes {
            recipe
                .maps
                .iter()
                .try_for_each(|map| textures.add(map.index))
                .at("materials", index.unwrap_or_default())?;
        }
        textures.read_images()?;
        Ok(textures)
    }

    /// A material in use, as it is on `mesh`.
    pub fn material(&mut self, index: Option<Whole>, mesh: &Mesh, textures: &mut Textures) -> Arc<Material> {
        if let Some(replacement) = self.replacement(index) {
            return replacement.clone();
        }
        let Recipe { source, maps, needs } = &self.recipes[&index];
        let paint = Paint { colors: !mesh.colors.is_empty(), alphas: !mesh.alphas.is_empty() };
        let sets = std::iter::once(&mesh.uvs).chain(&mesh.more_uvs);
        let lacks_uvs = !maps.is_empty() && sets.take(needs.uv_sets.len()).any(Vec::is_empty);
        let make = || {
            if lacks_uvs {
                let lack = format!("a mesh lacks the texture coordinates for materials[{}]", index.unwrap_or_default());
                self.file.warn(format!("{lack}, so an image on it shows as one flat colour"));
            }
            Arc::new(convert(source, paint, &mut |map, encoding, channel| {
                let slot = needs.uv_sets.iter().position(|&set| set == map.uv_set()).unwrap_or(0);
                textures.texture(map, encoding, channel, slot)
            }))
        };
        self.made.entry((index, paint, lacks_uvs)).or_insert_with(make).clone()
    }
}

impl<'a> Recipe<'a> {
    /// A rehearsal without textures shows which maps are seen.
    fn new(source: &'a schema::Material) -> Self {
        let mut maps = Vec::new();
        let plain = convert(source, Paint::default(), &mut |map, _, _| {
            maps.push(map);
            None
        });
        let normal_maps = [&source.normal_texture, &source.extensions.clearcoat.clearcoat_normal_texture];
        let is_seen = |map: &&Map| maps.iter().any(|&seen| std::ptr::eq(seen, *map));
        let normal_map = normal_maps.into_iter().filter_map(Option::as_deref).find(is_seen);
        let mut uv_sets = Vec::new();
        for set in normal_map.iter().chain(&maps).map(|map| map.uv_set()) {
            if !uv_sets.contains(&set) {
                uv_sets.push(set);
            }
        }
        // A scene file may lay a texture of its own over the mesh.
        if uv_sets.is_empty() {
            uv_sets.push(0);
        }
        Self { source, maps, needs: Needs { uv_sets, tangents: normal_map.is_some() || is_brushed(&plain) } }
    }
}

fn is_brushed(material: &Material) -> bool {
    matches!(&material.finish, Finish::Principled(surface) if !surface.anisotropy.is(0.0))
}
