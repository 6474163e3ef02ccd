//! The files that one scene draws on. Images are read once, however many things use them.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use burnish_core::scene::Image;
use rayon::prelude::*;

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
    sources: BTreeSet<PathBuf>,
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
        if matches!(self.files, Files::Disk) {
            self.state().sources.insert(self.files.identity(path));
        }
        Ok(bytes)
    }

    pub fn image(&self, path: &Path) -> Result<Arc<Image>, Error> {
        let identity = self.files.identity(path);
        if let Some(known) = self.state().images.get(&identity) {
            return known.clone();
        }
        // Waiting for a thread that is reading the same file could deadlock rayon, so both read it and the first wins.
        let image =
            self.read(path).and_then(|bytes| images::decode(&bytes, path).map_err(|cause| Error::new(path, cause)));
        self.state().images.entry(identity).or_insert(image.map(Arc::new)).clone()
    }

    /// Reads images in parallel. [`image`](Self::image) then has each one, or its error, at hand.
    pub fn preload(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let distinct: HashMap<PathBuf, PathBuf> =
            paths.into_iter().map(|path| (self.files.identity(&path), path)).collect();
        distinct.par_iter().for_each(|(_, path)| drop(self.image(path)));
    }

    pub fn note(&self, path: &Path, note: impl std::fmt::Display) {
        self.state().notes.insert(format!("{}: {note}", path.display()));
    }

    /// The notes, and the files that were read.
    pub fn finish(self) -> (Vec<String>, Vec<PathBuf>) {
        let State { notes, sources, .. } = std::mem::take(&mut *self.state());
        (notes.into_iter().collect(), sources.into_iter().collect())
    }
}
