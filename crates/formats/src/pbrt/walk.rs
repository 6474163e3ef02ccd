//! Goes through the statements with pbrt's graphics state, and makes an outline of the scene.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use glam::DAffine3;

use super::color_space;
use super::entity::{Borrowed, Entity, unknown};
use super::names::Definitions;
use super::outline::{Choice, Outline, Placed, Surface};
use super::report::{Place, Result};
use super::statements::{MOST_PARAMS, Statement};
use super::{Reader, materials, transform};
use crate::color_space::ColorSpace;
use crate::error::quoted;

const MOST_NESTING: usize = 10_000;
const TARGETS: [&str; 5] = ["shape", "light", "material", "medium", "texture"];

/// When the shutter opens and when it closes, and which of the two the statements change.
#[derive(Clone, Copy)]
struct Transforms {
    at: [DAffine3; 2],
    active: [bool; 2],
}

const UNMOVED: Transforms = Transforms { at: [DAffine3::IDENTITY; 2], active: [true; 2] };

#[derive(Clone)]
struct State<'a> {
    transforms: Transforms,
    surface: Surface<'a>,
    group: Option<usize>,
    color_space: &'static ColorSpace,
    /// For each of [`TARGETS`].
    defaults: [Borrowed<'a>; 5],
}

struct Block<'a> {
    opener: &'a Statement,
    before: State<'a>,
    /// Definitions inside the block that hide earlier ones, and what those were.
    hidden: Vec<(&'a Statement, usize)>,
}

struct Walk<'a> {
    reader: &'a Reader<'a>,
    outline: Outline<'a>,
    state: State<'a>,
    blocks: Vec<Block<'a>>,
    systems: HashMap<&'a str, [DAffine3; 2]>,
    time: usize,
    has_begun: bool,
    has_ended: bool,
}

pub fn outline<'a>(reader: &'a Reader<'a>) -> Result<Outline<'a>> {
    let surface = Surface::default();
    let color_space = &ColorSpace::SRGB;
    let defaults = Default::default();
    let state = State { transforms: UNMOVED, surface, group: None, color_space, defaults };
    let (outline, blocks, systems) = Default::default();
    let mut walk = Walk { reader, outline, state, blocks, systems, time: 0, has_begun: false, has_ended: false };
    walk.file(0)?;
    if !walk.has_begun {
        let last = reader.sources.statements[0].last().map_or(Place { file: 0, line: 1, start: 0 }, |last| last.place);
        return Err(last.fault("the scene ends without `WorldBegin`; is it cut off, or only a part of one?"));
    }
    // Version 3 forgives these, and its `WorldEnd` shows that the file is whole.
    if let Some(Block { opener, .. }) = walk.blocks.last().filter(|_| !walk.has_ended) {
        return Err(opener.place.fault(format!("this `{}` never ends; is the file cut off?", opener.keyword)));
    }
    if reader.is_version_3 {
        walk.outline.camera_medium = walk.state.surface.media[1];
    }
    Ok(walk.outline)
}

impl<'a> Walk<'a> {
    fn file(&mut self, file: usize) -> Result<()> {
        for statement in &self.reader.sources.statements[file] {
            if self.has_ended {
                self.reader.warnings.add(statement.place, "what follows `WorldEnd` is left out");
                break;
            }
            self.time += 1;
            self.check_order(statement)?;
            self.step(statement)?;
        }
        Ok(())
    }

    fn check_order(&self, Statement { keyword, place, .. }: &Statement) -> Result<()> {
        match *keyword {
            "Camera" | "Film" | "PixelFilter" | "Sampler" | "Integrator" if self.has_begun => {
                Err(place.fault(format!("`{keyword}` must come before `WorldBegin`")))
            }
            "Shape" | "LightSource" | "ObjectInstance" if !self.has_begun => {
                Err(place
                    .fault(format!("`{keyword}` must come after `WorldBegin`; is this file only a part of a scene?")))
            }
            "WorldBegin" if self.has_begun => Err(place.fault("the world has begun already")),
            "ObjectBegin" | "ObjectInstance" if self.state.group.is_some() => {
                Err(place.fault(format!("pbrt allows no `{keyword}` between `ObjectBegin` and `ObjectEnd`")))
            }
            _ => Ok(()),
        }
    }

    fn step(&mut self, statement: &'a Statement) -> Result<()> {
        let entity = self.entity(statement);
        let place = statement.place;
        let name = statement.names.first().map_or("", String::as_str);
        let outline = &mut self.outline;
        let state = &mut self.state;
        match statement.keyword {
            "AttributeBegin" | "TransformBegin" => self.open(statement)?,
            "AttributeEnd" | "TransformEnd" | "ObjectEnd" => self.close(statement)?,
            "ObjectBegin" => {
                self.open(statement)?;
                self.state.group = Some(self.define(entity));
            }
            "ObjectInstance" => outline.instances.push(entity),
            "Shape" => self.shape(entity),
            "Material" => state.surface.material = Some(Choice::Unnamed(outline.materials.add(entity))),
            "NamedMaterial" => state.surface.material = Some(Choice::Named(entity.mention(0))),
            "Texture" if !["float", "spectrum", "color"].contains(&&*statement.names[1]) => {
                return Err(unknown(place, "sort of texture", &statement.names[1], &["float", "spectrum"]));
            }
            "MakeNamedMaterial" | "MakeNamedMedium" | "Texture" => drop(self.define(entity)),
            "MediumInterface" => {
                state.surface.media =
                    [0, 1].map(|side| Some(entity.mention(side)).filter(|medium| !medium.name.is_empty()));
            }
            "LightSource" => outline.lights.push(entity),
            "AreaLightSource" => {
                state.surface.area_light = (!name.is_empty()).then_some(outline.area_lights.len());
                outline.area_lights.push(entity);
            }
            "ReverseOrientation" => state.surface.reversed ^= true,
            "Attribute" => self.add_defaults(statement)?,
            "ColorSpace" => state.color_space = color_space::named(name, place)?,
            "Include" => self.file(self.reader.sources.included_by(statement))?,
            "Import" => {
                let before = state.clone();
                self.file(self.reader.sources.included_by(statement))?;
                self.state = before;
            }
            "Camera" => {
                self.systems.insert("camera", [entity.placement()?.inverse(); 2]);
                outline.camera = Some(entity);
                outline.camera_medium = state.surface.media[1];
            }
            "Film" => outline.film = Some(entity),
            "PixelFilter" => outline.filter = Some(entity),
            "Sampler" => outline.sampler = Some(entity),
            "Integrator" => outline.integrator = Some(entity),
            "Option" => outline.options.push(entity),
            "Accelerator" | "TransformTimes" => {}
            "WorldBegin" => {
                self.has_begun = true;
                state.transforms = UNMOVED;
                self.systems.insert("world", UNMOVED.at);
            }
            "WorldEnd" => self.has_ended = true,
            _ => self.transform(statement, name)?,
        }
        Ok(())
    }

    fn transform(&mut self, statement: &Statement, name: &'a str) -> Result<()> {
        let Transforms { at, active } = &mut self.state.transforms;
        match (statement.keyword, name) {
            ("CoordinateSystem", _) => drop(self.systems.insert(name, *at)),
            ("CoordSysTransform", _) => match self.systems.get(name) {
                Some(system) => *at = *system,
                None => {
                    self.reader.warnings.add(statement.place, format!("no coordinate system is named {}", quoted(name)))
                }
            },
            ("ActiveTransform", "All" | "StartTime" | "EndTime") => *active = [name != "EndTime", name != "StartTime"],
            ("ActiveTransform", _) => {
                return Err(unknown(statement.place, "time", name, &["All", "StartTime", "EndTime"]));
            }
            _ => {
                for (transform, _) in at.iter_mut().zip(*active).filter(|&(_, active)| active) {
                    *transform = transform::applied(statement, *transform)?;
                }
            }
        }
        Ok(())
    }

    fn entity(&self, statement: &'a Statement) -> Entity<'a> {
        let State { transforms: Transforms { at: [transform, end], .. }, color_space, ref defaults, .. } = self.state;
        let [shape, light, material, medium, texture] = defaults;
        let defaults = match statement.keyword {
            "Shape" => shape.clone(),
            "LightSource" | "AreaLightSource" => light.clone(),
            "Material" | "MakeNamedMaterial" => material.clone(),
            "MakeNamedMedium" => medium.clone(),
            "Texture" => texture.clone(),
            _ => None,
        };
        let reader = self.reader;
        let time = self.time;
        let moves = transform != end;
        Entity { reader, statement, overrides: None, defaults, color_space, transform, moves, time }
    }

    fn add_defaults(&mut self, statement: &'a Statement) -> Result<()> {
        let name = &statement.names[0];
        let place = statement.place;
        let target = TARGETS.iter().position(|target| target == name);
        let defaults = &mut self.state.defaults[target.ok_or_else(|| unknown(place, "target", name, &TARGETS))?];
        let kept = defaults.iter().flat_map(|list| list.iter().copied());
        let kept = kept.filter(|old| statement.params.iter().all(|new| new.name != old.name));
        let all: Vec<_> = kept.chain(&statement.params).collect();
        if all.len() > MOST_PARAMS {
            return Err(place.fault(format!("at most {MOST_PARAMS} attributes may be set at once")));
        }
        statement.consulted.store(true, Relaxed);
        *defaults = Some(all.into());
        Ok(())
    }

    fn shape(&mut self, entity: Entity<'a>) {
        let mut surface = self.state.surface;
        if self.reader.is_version_3
            && let overrides @ Some(_) = materials::overrides(entity.statement)
            && let Some(index) = surface.material.and_then(|choice| self.outline.material(choice))
        {
            let material = Entity { overrides, time: self.time, ..self.outline.materials.entities[index].clone() };
            surface.material = Some(Choice::Unnamed(self.outline.materials.add(material)));
        }
        self.outline.shapes.push(Placed { entity, surface, group: self.state.group });
    }

    fn definitions(&mut self, statement: &Statement) -> &mut Definitions<'a> {
        match statement.keyword {
            "ObjectBegin" => &mut self.outline.groups,
            "MakeNamedMaterial" => &mut self.outline.materials,
            "MakeNamedMedium" => &mut self.outline.media,
            _ => &mut self.outline.textures[usize::from(statement.names[1] != "float")],
        }
    }

    fn define(&mut self, entity: Entity<'a>) -> usize {
        let statement = entity.statement;
        let time = self.time;
        let definitions = self.definitions(statement);
        let index = definitions.add(entity);
        let before = definitions.bind(&statement.names[0], time, index);
        let is_scoped = self.reader.is_version_3 && matches!(statement.keyword, "MakeNamedMaterial" | "Texture");
        let block = self.blocks.iter_mut().rfind(|block| block.opener.keyword != "TransformBegin");
        if let (Some(before), Some(block), true) = (before, block, is_scoped) {
            block.hidden.push((statement, before));
        }
        index
    }

    fn open(&mut self, opener: &'a Statement) -> Result<()> {
        if self.blocks.len() == MOST_NESTING {
            return Err(opener.place.fault(format!("blocks are nested more than {MOST_NESTING} deep")));
        }
        self.blocks.push(Block { opener, before: self.state.clone(), hidden: Vec::new() });
        Ok(())
    }

    fn close(&mut self, Statement { keyword, place, .. }: &Statement) -> Result<()> {
        let Some(Block { opener, before, hidden }) = self.blocks.pop() else {
            self.reader.warnings.add(*place, format!("this `{keyword}` ends nothing"));
            return Ok(());
        };
        if (opener.keyword == "ObjectBegin") != (*keyword == "ObjectEnd") {
            let open = opener.keyword;
            let line = opener.place.line;
            return Err(place.fault(format!("`{keyword}` cannot end the `{open}` of line {line}")));
        }
        // Version 4 takes `TransformBegin` for `AttributeBegin`.
        if opener.keyword == "TransformBegin" && self.reader.is_version_3 {
            self.state.transforms = before.transforms;
        } else {
            self.state = before;
        }
        let time = self.time;
        for (definition, index) in hidden.into_iter().rev() {
            self.definitions(definition).bind(&definition.names[0], time, index);
        }
        Ok(())
    }
}
