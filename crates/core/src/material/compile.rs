//! Fills the table of materials, and that of media, from a scene's descriptions.

use std::collections::HashMap;
use std::sync::Arc;

use super::emission::{LampSlots, SpotRow};
use super::kinds::{self, CompiledFinish};
use super::slot::{COMMON, CommonSlots};
use super::table::{ROWS_PER_PLACE, RareTables};
use super::{MaterialFlags, MaterialKind, Materials, RareFlags, Refractivity, Sides};
use crate::color::{Rgb, brightness};
use crate::geometry::{FillingId, MaterialId, MaterialRegistry};
use crate::medium::{Media, MediumId};
use crate::render_space::RenderSpace;
use crate::scene::{Finish, Input, Lamp, Material, Medium};
use crate::texture::{CompiledInput, TextureId, Textures};

pub struct MaterialCompiler {
    pub materials: Materials,
    pub media: Media,
    /// That of the scene itself, if it has one.
    pub own_medium: Option<MediumId>,
    /// Ids by the address of the description. `None` is the default material.
    known: HashMap<Option<usize>, MaterialId>,
    space: RenderSpace,
}

impl MaterialRegistry for MaterialCompiler {
    fn register(&mut self, material: Option<&Arc<Material>>) -> MaterialId {
        let address = material.map(|material| Arc::as_ptr(material).addr());
        if let Some(&id) = self.known.get(&address) {
            return id;
        }
        let id = self.add(material.map_or(&Material::default(), Arc::as_ref));
        self.known.insert(address, id);
        id
    }

    fn register_lamp(&mut self, emission: Rgb, &Lamp { spot, range, .. }: &Lamp) -> MaterialId {
        let inverse_range = &range.map_or(0.0, |range| (1.0 / (range * self.space.scale)) as f32).into();
        let mut finish = CompiledFinish::new(MaterialKind::Light, LampSlots { inverse_range }.rows());
        finish.rare_flags.set(RareFlags::SMOOTHSTEP, spot.is_some_and(|spot| spot.smoothstep));
        finish.rare_flags.set(RareFlags::RANGED, range.is_some());
        self.materials.has_spots |= spot.is_some();
        self.add_rows(
            &Material::light(emission),
            finish,
            spot.map_or(SpotRow::ALL_ROUND, SpotRow::new),
            Default::default(),
        )
    }

    fn filling(&self, id: MaterialId) -> Option<FillingId> {
        let Sides { filling, outer_medium, makes_solids, .. } = self.materials.sides(id);
        let ior = filling.refractivity.nominal();
        let bits = [ior.to_bits(), filling.medium.0, filling.priority.cast_unsigned()];
        makes_solids.then_some(FillingId { bits, trusts_winding: ior < 1.0 || outer_medium.is_some() })
    }

    fn shines_along_normals(&self, id: MaterialId) -> bool {
        self.materials.has_rare(id, RareFlags::FOLLOWS_NORMALS)
    }
}

impl MaterialCompiler {
    pub fn new(space: RenderSpace, own_medium: Option<&Arc<Medium>>) -> Self {
        let materials = Materials {
            // The first place is that of `MaterialId::NONE`.
            rows: vec![CompiledInput::default(); ROWS_PER_PLACE],
            textures: Textures::new(space),
            kinds: Vec::new(),
            any_flags: MaterialFlags::empty(),
            any_rare_flags: RareFlags::empty(),
            rare: RareTables::default(),
            emission_range: None,
            has_spots: false,
            has_index_of_air: false,
        };
        let mut media = Media::new(space);
        let own_medium = own_medium.map(|medium| media.add(Some(medium)));
        Self { materials, media, own_medium, known: HashMap::new(), space }
    }

    fn add(&mut self, material: &Material) -> MaterialId {
        let mut finish = kinds::compile(&material.finish);
        let mut parts = [MaterialId::NONE; 2];
        if let Finish::Mix { first, second, .. } = &material.finish {
            parts = [first, second].map(|part| self.add(&part_of_mix(material, part)));
            let has_coat = |&part: &MaterialId| self.materials.has_rare(part, RareFlags::COATED_EMISSION);
            finish.flags.set(MaterialFlags::TRANSPARENT, parts.iter().any(|part| part.has(MaterialFlags::TRANSPARENT)));
            finish.rare_flags.set(RareFlags::COATED_EMISSION, parts.iter().any(has_coat));
        }
        self.add_rows(material, finish, SpotRow::ALL_ROUND, parts)
    }

    fn add_rows(
        &mut self,
        material: &Material,
        finish: CompiledFinish,
        spot: SpotRow,
        parts: [MaterialId; 2],
    ) -> MaterialId {
        let Materials { rows, textures, .. } = &mut self.materials;
        let first_row = rows.len();
        let bump_unit = if material.bump_in_uv { Rgb::Y } else { Rgb::X * self.space.scale as f32 };
        let common = CommonSlots {
            emission: &material.emission,
            spot: &0.0.into(),
            opacity: &material.opacity,
            normal_map: &Input { factor: Rgb::splat(material.normal_strength), texture: material.normal.clone() },
            bump_map: &Input { factor: brightness(material.bump.factor) * bump_unit, ..material.bump.clone() },
        };
        rows.extend(common.rows().into_iter().chain(finish.rows).map(|input| textures.compile(input)));
        let is_textured = rows[first_row..].iter().any(|row| row.texture != TextureId::NONE);
        rows[first_row + COMMON.spot.0 as usize] = bytemuck::cast(spot);
        rows.resize(rows.len().next_multiple_of(ROWS_PER_PLACE), CompiledInput::default());

        let mut flags = finish.flags | flags_of(material);
        if is_textured {
            flags |= MaterialFlags::NEEDS_ATTRIBUTES;
        }
        let id = MaterialId::new(finish.kind, flags, first_row / ROWS_PER_PLACE);
        self.record_rare(id, material, finish.rare_flags, parts);

        let materials = &mut self.materials;
        materials.any_flags |= flags;
        if finish.kind != MaterialKind::Mix && !materials.kinds.contains(&finish.kind) {
            materials.kinds.push(finish.kind);
        }
        if material.emits() {
            let level = material.emission.factor.max_element();
            let (dimmest, brightest) = materials.emission_range.unwrap_or((level, level));
            materials.emission_range = Some((dimmest.min(level), brightest.max(level)));
        }
        id
    }

    fn record_rare(
        &mut self,
        id: MaterialId,
        material: &Material,
        mut flags: RareFlags,
        [first, second]: [MaterialId; 2],
    ) {
        let is_in_medium = self.own_medium.is_some_and(|medium| medium != MediumId::CLEAR);
        let sides = Sides::new(material, &mut self.media, is_in_medium);
        self.materials.has_index_of_air |= sides.only_refracts && sides.filling.refractivity == Refractivity::Own(1.0);
        flags.set(RareFlags::FOCUSES, focuses(&material.finish));
        flags.set(RareFlags::REFRACTS, sides.refracts());
        flags.set(RareFlags::HAS_SIDES, sides.refracts() || sides.names_media);
        flags.set(RareFlags::FOLLOWS_NORMALS, material.emits() && !material.two_sided && !material.explicit_sides);
        flags.set(RareFlags::CULLS_BACK, material.culls_back);
        flags.set(RareFlags::BOUNDS_MEDIA, material.media.is_some());
        flags.set(RareFlags::UNSAMPLED, material.unsampled);
        flags.set(RareFlags::PHANTOM, material.phantom);
        if !material.emits() {
            flags.remove(RareFlags::COATED_EMISSION);
        }
        if flags.is_empty() {
            return;
        }
        fn set<T: Copy + Default>(table: &mut Vec<T>, place: usize, value: T) {
            table.resize(place + 2, T::default());
            table[place] = value;
        }
        let tables = &mut self.materials.rare;
        set(&mut tables.flags, id.place(), flags);
        set(&mut tables.sides, id.place(), sides);
        set(&mut tables.first_of_mix, id.place(), first);
        set(&mut tables.second_of_mix, id.place(), second);
        self.materials.any_rare_flags |= flags;
    }
}

fn focuses(finish: &Finish) -> bool {
    let is_smooth = |roughness: &Input| roughness.texture.is_some() || roughness.factor.min_element() < 0.4;
    match finish {
        Finish::Glass { .. } | Finish::ThinGlass { .. } => true,
        Finish::Metal { fuzz: roughness, .. } | Finish::Conductor { roughness, .. } => is_smooth(roughness),
        Finish::Principled(surface) => is_smooth(&surface.roughness) || !surface.clearcoat.is(0.0),
        Finish::Coated(coated) => is_smooth(&coated.roughness),
        Finish::Mix { first, second, .. } => focuses(&first.finish) || focuses(&second.finish),
        Finish::Diffuse { .. } | Finish::ScaledMetal { .. } | Finish::Translucent { .. } | Finish::Light => false,
    }
}

/// The flags that do not depend on the finish.
fn flags_of(material: &Material) -> MaterialFlags {
    let mut flags = MaterialFlags::empty();
    flags.set(MaterialFlags::EMITS, material.emits());
    flags.set(MaterialFlags::TWO_SIDED, material.two_sided);
    flags.set(MaterialFlags::TRANSPARENT, !material.opacity.is(1.0));
    flags.set(MaterialFlags::PERTURBS_NORMAL, material.normal.is_some() || material.bump.texture.is_some());
    flags
}

/// Whatever is asked of a hit before a mix is settled must have the same answer after it, so a part takes all that from the mix.
fn part_of_mix(mix: &Material, part: &Material) -> Material {
    let Material { finish, normal, normal_strength, bump, bump_in_uv, opacity, .. } = part.clone();
    Material {
        finish,
        normal,
        normal_strength,
        bump,
        bump_in_uv,
        opacity: mix.opacity.clone().times(opacity),
        ..mix.clone()
    }
}
