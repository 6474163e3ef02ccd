//! A scene's files. Each is parsed once, in parallel with others, however often it is included.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::report::{Place, Result, Warnings};
use super::statements::{self, Param, Statement, Type};
use crate::assets::Assets;
use crate::error::quoted;
use crate::files;

const MOST_DEPTH: usize = 100;
/// Of the statements and parameters that including a file more than once adds.
const MOST_REPEATED: u64 = 1 << 23;

#[derive(Default)]
pub struct Sources {
    pub paths: Vec<PathBuf>,
    pub statements: Vec<Vec<Statement>>,
    /// The file that each `Include` and `Import` names, by its own file and its offset.
    targets: HashMap<(u32, usize), usize>,
}

#[derive(Clone, Copy)]
enum Extent {
    Unknown,
    Open,
    /// With all that the file includes.
    Known {
        size: u64,
        depth: usize,
    },
}

impl Sources {
    /// `paths` says where a fault is.
    pub fn load(&mut self, assets: &Assets, root: &Path, text: &str) -> Result<()> {
        self.paths.push(root.into());
        self.statements.push(statements::parse(text, 0)?);
        let mut known = HashMap::from([(assets.files.identity(root), 0)]);
        let mut done = 0;
        while done < self.statements.len() {
            let mut wanted = Vec::new();
            for statement in self.statements[done..].iter().flatten().filter(|statement| includes(statement)) {
                let place = statement.place;
                let path = self.resolve(assets, &statement.names[0], statement.place)?;
                let target = *known.entry(assets.files.identity(&path)).or_insert_with(|| {
                    wanted.push((place, self.paths.len()));
                    self.paths.push(path);
                    self.paths.len() - 1
                });
                self.targets.insert((place.file, place.start), target);
            }
            let parse = |&(place, file): &(Place, usize)| {
                let bytes = assets.read(&self.paths[file]).map_err(|cause| place.fault(cause))?;
                statements::parse(&files::text(&bytes), file as u32)
            };
            let parsed: Vec<Result<_>> = wanted.par_iter().map(parse).collect();
            done = self.statements.len();
            self.statements.extend(parsed.into_iter().collect::<Result<Vec<_>>>()?);
        }
        let most = self.statements.iter().flatten().map(size).sum::<u64>() + MOST_REPEATED;
        self.measure(0, 0, most, &mut vec![Extent::Unknown; self.paths.len()]).map(drop)
    }

    /// pbrt looks beside the scene's main file. Beside the file that has the name is a second choice.
    pub fn resolve(&self, assets: &Assets, name: &str, place: Place) -> Result<PathBuf> {
        let root = &self.paths[0];
        let own = &self.paths[place.file as usize];
        let usual = assets.resolve(root, name).map_err(|cause| place.fault(cause))?;
        if assets.exists(&usual) {
            return Ok(usual);
        }
        // A path of another machine may still end in the name of a file that came along with the scene.
        let is_foreign = name.starts_with(['/', '\\']) || name.contains(':');
        let other = if is_foreign { assets.resolve_exported(root, name) } else { assets.resolve(own, name) };
        Ok(other.ok().filter(|path| assets.exists(path) && !path.is_dir()).unwrap_or(usual))
    }

    /// Keeps outputs from replacing any file that a parameter names, whether or not it is read.
    pub fn mention_all(&self, assets: &Assets) {
        // The film's name is that of an output.
        let statements = self.statements.iter().flatten().filter(|statement| statement.keyword != "Film");
        let params = statements.flat_map(|statement| &statement.params).filter(|param| may_name_a_file(param));
        let names = params.flat_map(|param| param.texts.iter().map(|name| (name, param.place)));
        let mut seen = HashSet::new();
        for (name, place) in names.filter(|&(name, place)| seen.insert((name, place.file))) {
            self.resolve(assets, name, place).iter().for_each(|path| assets.mention(path));
        }
    }

    pub fn included_by(&self, statement: &Statement) -> usize {
        self.targets[&(statement.place.file, statement.place.start)]
    }

    /// Refuses cycles and runaway repeats, in a time that goes by the files' own length.
    fn measure(&self, file: usize, above: usize, most: u64, extents: &mut [Extent]) -> Result<(u64, usize)> {
        if let Extent::Known { size, depth } = extents[file] {
            return Ok((size, depth));
        }
        extents[file] = Extent::Open;
        let mut total = self.statements[file].iter().map(size).sum::<u64>();
        let mut deepest = 0;
        for statement in self.statements[file].iter().filter(|statement| includes(statement)) {
            let target = self.included_by(statement);
            let place = statement.place;
            if matches!(extents[target], Extent::Open) {
                let name = quoted(&statement.names[0]);
                return Err(place.fault(format!("{name} includes itself: the files form a cycle")));
            }
            let (size, depth) =
                if above < MOST_DEPTH { self.measure(target, above + 1, most, extents)? } else { (0, 0) };
            total += size;
            deepest = deepest.max(depth + 1);
            if above + deepest > MOST_DEPTH {
                return Err(place.fault(format!("files include each other more than {MOST_DEPTH} deep")));
            }
            if total > most {
                return Err(place.fault(format!(
                    "including files again and again adds more than the limit of {MOST_REPEATED} statements and \
                     parameters\n`ObjectInstance` repeats shapes more cheaply"
                )));
            }
        }
        extents[file] = Extent::Known { size: total, depth: deepest };
        Ok((total, deepest))
    }

    /// The film's name tells the version, and failing that, the `WorldEnd` that version 4 dropped.
    pub fn is_version_3(&self) -> bool {
        let find = |keyword| self.statements.iter().flatten().find(|statement| statement.keyword == keyword);
        find("Film").map_or_else(|| find("WorldEnd").is_some(), |film| film.names[0] == "image")
    }

    pub fn warn_of_unread(&self, warnings: &Warnings) {
        for statement in self.statements.iter().flatten().filter(|statement| statement.consulted.load(Relaxed)) {
            for param in statement.params.iter().filter(|param| !param.read.load(Relaxed)) {
                let name = quoted(&param.name);
                let keyword = statement.keyword;
                warnings.add(param.place, format!("the parameter {name} of this `{keyword}` has no effect"));
            }
        }
    }
}

fn includes(statement: &Statement) -> bool {
    matches!(statement.keyword, "Include" | "Import")
}

fn may_name_a_file(param: &Param) -> bool {
    param.kind == Type::Spectrum
        || param.name.contains("file")
        || matches!(&*param.name, "mapname" | "normalmap" | "aperture")
}

fn size(statement: &Statement) -> u64 {
    1 + statement.params.len() as u64
}
