//! What the names of materials, textures, media and objects mean at each point of a scene.

use std::collections::BTreeMap;

use super::Reader;
use super::entity::Entity;
use super::report::{Place, Result};
use crate::error::{quoted, suggestion};

/// A use of a name.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub name: &'a str,
    pub place: Place,
    pub time: usize,
}

/// Version 4 may use a name before it is defined, and version 3 may define one again.
#[derive(Default)]
pub struct Definitions<'a> {
    pub entities: Vec<Entity<'a>>,
    /// For each name, from what time on it means which entity.
    meanings: BTreeMap<&'a str, Vec<(usize, usize)>>,
}

impl<'a> Definitions<'a> {
    /// Returns the entity's index.
    pub fn add(&mut self, entity: Entity<'a>) -> usize {
        self.entities.push(entity);
        self.entities.len() - 1
    }

    /// Returns what the name meant until then.
    pub fn bind(&mut self, name: &'a str, time: usize, index: usize) -> Option<usize> {
        let meanings = self.meanings.entry(name).or_default();
        let before = meanings.last().map(|&(_, index)| index);
        meanings.push((time, index));
        before
    }

    pub fn get(&self, mention: Mention) -> Option<usize> {
        let meanings = self.meanings.get(mention.name)?;
        Some(meanings[meanings.partition_point(|&(time, _)| time < mention.time).saturating_sub(1)].1)
    }

    /// An unknown name is an error in version 4. Version 3 goes on without it, and published scenes rely on that.
    pub fn require(&self, mention: Mention, what: &str, reader: &Reader) -> Result<Option<usize>> {
        let found = self.get(mention);
        if found.is_none() {
            let problem = format!("there is no {what} named {}", quoted(mention.name));
            if !reader.is_version_3 {
                let hint = suggestion(mention.name, self.meanings.keys().copied());
                return Err(mention.place.fault(format!("{problem}\n{hint}")));
            }
            reader.warnings.add(mention.place, format!("{problem}, so it is left out, as in version 3"));
        }
        Ok(found)
    }
}
