//! The files that one scene draws on. Images are read once, however many things use them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use burnish_core::scene::Image;
use rayon::prelude::*;

use crate::images::Floats;
use crate::{Error, Files, images};

pub struct Assets {
    pub files: Files,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    images: HashMap<PathBuf, Result<Arc<Image>, Error>>,
    /// Sorted, since threads add to them in any order.
    notes: BTreeSet<String>,
    warnings: BTreeSet<String>,
    sources: BTreeSet<PathBuf>,
    /// By what it is and what would stand in for it, the places that have it.
    unfaithful: BTreeMap<(String, String), BTreeSet<String>>,
}

/// What there is to tell once a scene is read.
pub struct Findings {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub sources: Vec<PathBuf>,
}

impl Assets {
    pub fn new(files: Files) -> Self {
        Self { files, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }

    pub fn read(&self, path: &Path) -> Result<Cow<'static, [u8]>, Error> {
        let bytes = self.files.read(path).map_err(|cause| Error::new(path, cause))?;
        self.mention(path);
        Ok(bytes)
    }

    /// Records a file that the scene names, read or not, so that no output replaces it.
    pub fn mention(&self, path: &Path) {
        if self.files.built_in(path).is_none() {
            self.state().sources.insert(self.files.identity(path));
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.files.built_in(path).is_some() || path.exists()
    }

    /// The file that `referrer` calls `name`.
    pub fn resolve(&self, referrer: &Path, name: &str) -> Result<PathBuf, String> {
        self.files.resolve(referrer, name)
    }

    /// The same for a name that an exporter wrote, which may hold the folders of another machine.
    pub fn resolve_exported(&self, referrer: &Path, name: &str) -> Result<PathBuf, String> {
        self.files.resolve_exported(referrer, name)
    }

    pub fn image(&self, path: &Path) -> Result<Arc<Image>, Error> {
        let identity = self.files.identity(path);
        if let Some(known) = self.state().images.get(&identity) {
            return known.clone();
        }
        // Waiting for a thread that is reading the same file could deadlock rayon, so both read it and the first wins.
        let image = self
            .read(path)
            .and_then(|bytes| images::decode(&bytes, path, Floats::Tidied).map_err(|cause| Error::new(path, cause)));
        self.state().images.entry(identity).or_insert(image.map(Arc::new)).clone()
    }

    /// Reads images in parallel. [`image`](Self::image) then has each one, or its error, at hand.
    pub fn preload(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let distinct: HashMap<PathBuf, PathBuf> =
            paths.into_iter().map(|path| (self.files.identity(&path), path)).collect();
        distinct.par_iter().for_each(|(_, path)| drop(self.image(path)));
    }

    /// Tells of a choice that was made for the user.
    pub fn note(&self, path: &Path, note: impl std::fmt::Display) {
        self.state().notes.insert(format!("{}: {note}", path.display()));
    }

    /// Tells of something that makes the picture wrong or incomplete.
    pub fn warn(&self, path: &Path, warning: impl std::fmt::Display) {
        self.state().warnings.insert(format!("{}: {warning}", path.display()));
    }

    /// Records something that Burnish cannot render faithfully. The reader goes on with the stand-in, so that one
    /// message can list them all. `place` is a file and a line or a name, such as `hall.pbrt:12`.
    pub fn unfaithful(&self, place: impl std::fmt::Display, what: impl std::fmt::Display, stand_in: &str) {
        self.state().unfaithful.entry((what.to_string(), stand_in.into())).or_default().insert(place.to_string());
    }

    /// Unless `approximate`, it fails if a stand-in was needed for `scene`.
    pub fn finish(self, scene: &Path, approximate: bool) -> Result<Findings, Error> {
        const PLACES_SHOWN: usize = 3;
        let State { notes, warnings, sources, unfaithful, .. } = std::mem::take(&mut *self.state());
        let describe = |((what, stand_in), places): ((String, String), BTreeSet<String>)| {
            let mut places = Vec::from_iter(places);
            // Shorter first puts line 9 before line 10.
            places.sort_by_key(String::len);
            let more = (places.len() > PLACES_SHOWN).then(|| format!("and {} more", places.len() - PLACES_SHOWN));
            let places: Vec<String> = places.into_iter().take(PLACES_SHOWN).chain(more).collect();
            format!("{what} ({}); stand-in: {stand_in}", places.join(", "))
        };
        let stand_ins: Vec<String> = unfaithful.into_iter().map(describe).collect();
        if !approximate && !stand_ins.is_empty() {
            let list = stand_ins.join("\n  - ");
            return Err(Error::new(
                scene,
                format!(
                    "Burnish cannot render these faithfully:\n  - {list}\n--approximate renders the scene with those stand-ins"
                ),
            ));
        }
        Ok(Findings {
            notes: notes.into_iter().collect(),
            warnings: stand_ins.into_iter().chain(warnings).collect(),
            sources: sources.into_iter().collect(),
        })
    }
}
