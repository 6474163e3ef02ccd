//! The `[materials]` table, and materials written in place.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use burnish_core::scene::{Boundary, Coated, CoatedBase, Finish, Input, Lobe, Material, Principled, Reflectance};

use super::texture::{self, Role};
use super::value::{ANY, NOT_NEGATIVE, POSITIVE, Result, SHARE, Table, Value};
use super::{Context, material_keys, medium};
use crate::error::suggestion;

/// The materials that have names.
pub struct Palette<'a>(pub BTreeMap<&'a str, Arc<Material>>);

impl<'a> Palette<'a> {
    pub fn read(materials: Option<Value<'a>>, context: Context) -> Result<Self> {
        let entries = materials.map(Value::table).transpose()?.into_iter().flat_map(|table| table.values());
        let entries: Vec<Value> = entries.collect();
        let named = |value: &Value<'a>| {
            read(*value, context).map(|material| (value.key, material)).map_err(|mut fault| {
                if value.is_implied() && fault.span == value.span() {
                    let written = entries.iter().filter(|other| !other.is_implied()).map(|other| other.key);
                    fault.problem += &format!("\n{}", suggestion(value.key, written));
                }
                fault
            })
        };
        entries.iter().map(named).collect::<Result<_>>().map(Self)
    }

    /// The names of those that nothing has taken.
    pub fn unused(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|(_, material)| Arc::strong_count(material) == 1).map(|(&name, _)| name)
    }

    /// A material by its name, or written in place.
    pub fn material(&self, value: Value, context: Context) -> Result<Arc<Material>> {
        if value.is_table() {
            return read(value, context);
        }
        let name = value.text().map_err(|_| value.fault("must be a name in quotes, or a table"))?;
        self.0.get(name).cloned().ok_or_else(|| {
            value.failure(format!(
                "there is no material named \"{}\"\n{}",
                name.escape_debug(),
                suggestion(name, self.0.keys().copied())
            ))
        })
    }
}

fn read(value: Value, context: Context) -> Result<Arc<Material>> {
    let table = &value.table()?;
    let kind = table.kind(&material_keys::LAYOUT)?;
    let keys = Keys { table, context };
    let normal = keys.input("normal", 0.0, Role::Data, SHARE)?.texture;
    let bump = keys.input("bump", 0.0, Role::Scalar, ANY)?;
    if let Some(plain) = ["normal", "bump"].into_iter().filter_map(|key| table.get(key)).find(|value| !value.is_table())
    {
        return Err(plain.fault("must be a texture, such as { type = \"image\", file = \"map.png\" }"));
    }
    let [inside, outside] = ["medium", "outer_medium"].map(|key| table.get(key).map(medium::read).transpose());
    let (inside, outside) = (inside?, outside?);
    let has_sides = inside.is_some() || outside.is_some() || kind == "interface";
    let media = has_sides.then(|| Boundary { inside: inside.filter(|medium| !medium.is_clear()), outside });
    Ok(Arc::new(Material {
        finish: keys.finish(kind)?,
        emission: keys.input("emission", f32::from(kind == "light"), Role::Color, NOT_NEGATIVE)?,
        two_sided: table.or("two_sided", false, Value::flag)?,
        opacity: keys.input("opacity", f32::from(kind != "interface"), Role::Opacity, SHARE)?,
        normal,
        normal_strength: table.number("normal_strength", 1.0, ANY)? as f32,
        bump,
        media,
        priority: table.or("priority", 0, priority)?,
        ..Material::default()
    }))
}

fn priority(value: Value) -> Result<i32> {
    let number = value.number(-1e6..=1e6)?;
    if number.fract() == 0.0 { Ok(number as i32) } else { Err(value.fault("must be a whole number")) }
}

struct Keys<'a> {
    table: &'a Table<'a>,
    context: Context<'a>,
}

impl<'a> Keys<'a> {
    fn input(&self, key: &'a str, default: impl Into<Input>, role: Role, range: RangeInclusive<f64>) -> Result<Input> {
        self.table.or(key, default.into(), |value| texture::input(value, role, range, self.context))
    }

    fn color(&self, key: &'a str, default: impl Into<Input>) -> Result<Input> {
        self.input(key, default, Role::Color, SHARE)
    }

    fn share(&self, key: &'a str, default: impl Into<Input>) -> Result<Input> {
        self.input(key, default, Role::Scalar, SHARE)
    }

    fn finish(&self, kind: &str) -> Result<Finish> {
        let fuzz = |default| self.input("fuzz", default, Role::Scalar, NOT_NEGATIVE);
        Ok(match kind {
            "diffuse" => Finish::Diffuse {
                color: self.color("color", 0.5)?,
                lobe: self.table.or("lobe", Lobe::Lambert, Value::named)?,
            },
            "metal" => Finish::Metal { color: self.color("color", 0.8)?, fuzz: fuzz(0.0)? },
            "scaled_metal" => {
                let scales = self.input("scales", 10.0, Role::Scalar, NOT_NEGATIVE)?;
                Finish::ScaledMetal { color: self.color("color", 0.8)?, fuzz: fuzz(0.5)?, scales }
            }
            "glass" => {
                let ior = self.input("ior", 1.5, Role::Scalar, POSITIVE)?;
                Finish::Glass { color: self.color("color", 1.0)?, ior, roughness: self.share("roughness", 0.0)? }
            }
            "conductor" => {
                Finish::Conductor { reflectance: self.reflectance()?, roughness: self.share("roughness", 0.3)? }
            }
            "principled" => Finish::Principled(Box::new(self.principled()?)),
            "coated" => Finish::Coated(Box::new(Coated {
                base: CoatedBase::Diffuse(self.color("color", 0.5)?),
                ior: self.input("ior", 1.5, Role::Scalar, 1.0..=100.0)?,
                roughness: self.share("roughness", 0.0)?,
                thickness: self.input("thickness", 0.0, Role::Scalar, NOT_NEGATIVE)?,
            })),
            "thin_glass" => Finish::ThinGlass { ior: self.input("ior", 1.5, Role::Scalar, POSITIVE)? },
            "translucent" => Finish::Translucent {
                color: self.color("color", 0.25)?,
                transmittance: self.color("transmittance", 0.25)?,
            },
            _ => Finish::Light,
        })
    }

    fn reflectance(&self) -> Result<Reflectance> {
        let index = |key| self.input(key, 0.0, Role::Data, 0.0..=10_000.0);
        match ["color", "eta", "k"].map(|key| self.table.get(key)) {
            [_, None, None] => Ok(Reflectance::Color(self.color("color", 0.9)?)),
            [None, Some(_), Some(_)] => Ok(Reflectance::Index { eta: index("eta")?, k: index("k")? }),
            [_, Some(culprit), _] | [_, _, Some(culprit)] => {
                Err(culprit.failure("a conductor takes either `color`, or both `eta` and `k`"))
            }
        }
    }

    fn principled(&self) -> Result<Principled> {
        let usual = Principled::default();
        Ok(Principled {
            color: self.color("color", usual.color)?,
            metallic: self.share("metallic", usual.metallic)?,
            roughness: self.share("roughness", usual.roughness)?,
            ior: self.input("ior", usual.ior, Role::Scalar, POSITIVE)?,
            specular: self.share("specular", usual.specular)?,
            specular_color: self.input("specular_color", usual.specular_color, Role::Color, NOT_NEGATIVE)?,
            transmission: self.share("transmission", usual.transmission)?,
            thin: self.table.or("thin", usual.thin, Value::flag)?,
            diffuse_transmission: self.share("diffuse_transmission", usual.diffuse_transmission)?,
            diffuse_transmission_color: self.color("diffuse_transmission_color", usual.diffuse_transmission_color)?,
            clearcoat: self.share("clearcoat", usual.clearcoat)?,
            clearcoat_roughness: self.share("clearcoat_roughness", usual.clearcoat_roughness)?,
            sheen: self.color("sheen", usual.sheen)?,
            sheen_roughness: self.share("sheen_roughness", usual.sheen_roughness)?,
            anisotropy: self.share("anisotropy", usual.anisotropy)?,
            anisotropy_rotation: self.input("anisotropy_rotation", usual.anisotropy_rotation, Role::Scalar, ANY)?,
            clearcoat_normal: None,
            iridescence: self.share("iridescence", usual.iridescence)?,
            iridescence_ior: self.input("iridescence_ior", usual.iridescence_ior, Role::Scalar, 1.0..=100.0)?,
            iridescence_thickness: self.input(
                "iridescence_thickness",
                usual.iridescence_thickness,
                Role::Scalar,
                NOT_NEGATIVE,
            )?,
        })
    }
}
