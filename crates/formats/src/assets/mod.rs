//! The files that one scene draws on. Images are read once, however many things use them.

mod confinement;
mod finder;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use burnish_core::scene::Image;
use confinement::{Confinement, Content};
use finder::Finder;
use rayon::prelude::*;

use crate::images::{Decoded, Interpretation, Purpose};
use crate::{Error, Files, images};

pub struct Assets {
    pub files: Files,
    /// What the scene file and the command line name is the user's own choice, and has none.
    confinement: Option<Confinement>,
    shared: Arc<Shared>,
}

struct Shared {
    finder: Finder,
    /// Canonical.
    allowed_folders: Vec<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    images: HashMap<(PathBuf, Purpose), Result<Arc<Decoded>, Error>>,
    /// By the addresses of their tiles, which `images` keeps alive.
    tile_sets: HashMap<Vec<(u16, usize)>, Arc<Image>>,
    /// By the file that was not to be read. Any of them fails the scene, whatever its reader made of the error.
    refusals: BTreeMap<PathBuf, Error>,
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
    /// Imported files may also read what lies in `allowed_folders`.
    pub fn new(files: Files, allowed_folders: &[PathBuf]) -> Result<Self, Error> {
        let canonical = |folder: &PathBuf| match folder.canonicalize() {
            Ok(canonical) if canonical.is_dir() => Ok(canonical),
            _ => Err(Error::new(folder, "--allow-folder needs a folder, and this is none")),
        };
        let allowed_folders = allowed_folders.iter().map(canonical).collect::<Result<_, _>>()?;
        let shared = Shared { finder: Finder::new(files), allowed_folders, state: Mutex::default() };
        Ok(Self { files, confinement: None, shared: Arc::new(shared) })
    }

    /// The same assets for the reader of an imported file, which gets only what that file may read.
    pub fn confined_to(&self, imported: &Path) -> Self {
        Self { files: self.files, confinement: Some(Confinement::new(imported)), shared: self.shared.clone() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().expect("nothing panics while it holds the lock")
    }

    fn check_access(&self, path: &Path, content: Content) -> Result<(), Error> {
        let Some(confinement) = self.confinement.as_ref().filter(|_| self.files.built_in(path).is_none()) else {
            return Ok(());
        };
        let file = path.canonicalize().map_err(|cause| Error::new(path, cause))?;
        let is_allowed = self.shared.allowed_folders.iter().any(|folder| file.starts_with(folder));
        if is_allowed || confinement.permits(&file, content) {
            return Ok(());
        }
        let refusal = confinement.refusal(path, &file);
        self.state().refusals.insert(path.into(), refusal.clone());
        Err(refusal)
    }

    pub fn read(&self, path: &Path) -> Result<Cow<'static, [u8]>, Error> {
        self.check_access(path, Content::Other)?;
        self.read_permitted(path)
    }

    fn read_permitted(&self, path: &Path) -> Result<Cow<'static, [u8]>, Error> {
        self.mention(path);
        self.files.read(path).map_err(|cause| Error::new(path, cause))
    }

    /// Records a file that the scene names, read or not, so that no output replaces it.
    pub fn mention(&self, path: &Path) {
        let tiles = self.shared.finder.tiles(path);
        let files = tiles.values().map(PathBuf::as_path).chain([path]);
        for file in files.filter(|file| self.files.built_in(file).is_none()).flat_map(Path::canonicalize) {
            self.state().sources.insert(file);
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.shared.finder.exists(path)
    }

    /// The file that `referrer` calls `name`.
    pub fn resolve(&self, referrer: &Path, name: &str) -> Result<PathBuf, String> {
        self.shared.finder.resolve(referrer, name)
    }

    /// The same for a name that an exporter wrote, which may hold the folders of another machine.
    pub fn resolve_exported(&self, referrer: &Path, name: &str) -> Result<PathBuf, String> {
        self.shared.finder.resolve_exported(referrer, name)
    }

    /// A texture. A name with `<UDIM>` in it gives a set of tiles.
    pub fn image(&self, path: &Path, interpretation: Interpretation) -> Result<Arc<Image>, Error> {
        let read = |file: &Path| Ok(self.decoded(file, Purpose::Texture)?.image(interpretation));
        let files = self.shared.finder.tiles(path);
        if files.is_empty() {
            return read(path);
        }
        let tiles = files.iter().map(|(&number, file)| Ok((number, read(file)?)));
        let tiles: BTreeMap<u16, Arc<Image>> = tiles.collect::<Result<_, Error>>()?;
        let addresses = tiles.iter().map(|(&number, tile)| (number, Arc::as_ptr(tile).addr())).collect();
        Ok(self.state().tile_sets.entry(addresses).or_insert_with(|| Arc::new(Image::udim(tiles))).clone())
    }

    /// An environment map.
    pub fn sky(&self, path: &Path) -> Result<Arc<Decoded>, Error> {
        if !self.shared.finder.tiles(path).is_empty() {
            return Err(Error::new(path, "an environment must be one image, and not a set of UDIM tiles"));
        }
        self.decoded(path, Purpose::Sky)
    }

    fn decoded(&self, path: &Path, purpose: Purpose) -> Result<Arc<Decoded>, Error> {
        // Another reader may have been allowed to read it, so this comes first.
        self.check_access(path, Content::Image)?;
        let key = (self.files.identity(path), purpose);
        if let Some(known) = self.state().images.get(&key) {
            return known.clone();
        }
        // Waiting for a thread that is reading the same file could deadlock rayon, so both read it and the first wins.
        let image = self
            .read_permitted(path)
            .and_then(|bytes| images::decode(&bytes, path, purpose).map_err(|cause| Error::new(path, cause)));
        self.state().images.entry(key).or_insert(image.map(Arc::new)).clone()
    }

    /// Reads textures in parallel. [`image`](Self::image) then has each one, or its error, at hand.
    pub fn preload(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut distinct = HashMap::new();
        for path in paths {
            let tiles = self.shared.finder.tiles(&path);
            let files = if tiles.is_empty() { vec![path] } else { tiles.into_values().collect() };
            distinct.extend(files.into_iter().map(|file| (self.files.identity(&file), file)));
        }
        distinct.par_iter().for_each(|(_, file)| drop(self.decoded(file, Purpose::Texture)));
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

    /// It fails if a file was refused, and unless `approximate`, if a stand-in was needed for `scene`.
    pub fn finish(self, scene: &Path, approximate: bool) -> Result<Findings, Error> {
        const PLACES_SHOWN: usize = 3;
        let State { notes, warnings, sources, unfaithful, refusals, .. } = std::mem::take(&mut *self.state());
        if let Some(refusal) = refusals.into_values().next() {
            return Err(refusal);
        }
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
