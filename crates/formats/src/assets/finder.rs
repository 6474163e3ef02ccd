//! Finds the file that a name means. A folder is listed once, however many names are looked for in it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use burnish_core::scene::Image;

use super::confinement::TEXTURES;
use crate::Files;
use crate::files::folder_of;

/// In a file's name, this stands for the number of each tile. Names are compared in lower case.
const UDIM: &str = "<udim>";
const UDIM_DIGITS: usize = 4;
const LAST_UDIM: u16 = 2000;
/// So many parts at the end of another machine's path may have come along with a model.
const LONGEST_TAIL: usize = 8;

pub struct Finder {
    files: Files,
    /// By canonical path.
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
}

/// The entries of a folder, sorted.
#[derive(Default)]
struct Listing {
    by_lower_case: HashMap<String, Vec<OsString>>,
    /// By their names in lower case, with [`UDIM`] in place of the number.
    tiles: HashMap<String, Vec<(u16, OsString)>>,
}

impl Listing {
    fn of(folder: &Path) -> Self {
        let mut names: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        names.sort();
        let mut listing = Self::default();
        for name in names {
            let lower = lower_case(&name);
            for start in 0..lower.len() {
                let number = lower.get(start..start + UDIM_DIGITS).and_then(|digits| digits.parse().ok());
                if let Some(number @ Image::FIRST_UDIM..=LAST_UDIM) = number {
                    let pattern = [&lower[..start], UDIM, &lower[start + UDIM_DIGITS..]].concat();
                    listing.tiles.entry(pattern).or_default().push((number, name.clone()));
                }
            }
            listing.by_lower_case.entry(lower).or_default().push(name);
        }
        listing
    }
}

fn lower_case(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

impl Finder {
    pub fn new(files: Files) -> Self {
        Self { files, listings: Mutex::default() }
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let Ok(folder) = Path::new(".").join(folder).canonicalize() else { return Arc::default() };
        let mut listings = self.listings.lock().expect("nothing panics while it holds the lock");
        listings.entry(folder).or_insert_with_key(|folder| Arc::new(Listing::of(folder))).clone()
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.files.built_in(path).is_some() || path.exists() || !self.tiles(path).is_empty()
    }

    /// The files that a name with `<UDIM>` in it stands for, by their numbers. Any other name has none.
    pub fn tiles(&self, pattern: &Path) -> BTreeMap<u16, PathBuf> {
        let name = pattern.file_name().unwrap_or_default();
        let lower = lower_case(name);
        let mut tiles = BTreeMap::new();
        if !lower.contains(UDIM) {
            return tiles;
        }
        let name = name.to_string_lossy();
        for (number, file) in self.listing(folder_of(pattern)).tiles.get(&lower).into_iter().flatten() {
            let is_exact = *file == *name.replace("<UDIM>", &number.to_string());
            if is_exact || !tiles.contains_key(number) {
                tiles.insert(*number, pattern.with_file_name(file));
            }
        }
        tiles
    }

    /// The file that `referrer` calls `name`. Files from Windows have backslashes, and names in any letter case.
    pub fn resolve(&self, referrer: &Path, name: &str) -> Result<PathBuf, String> {
        let folder = referrer.parent().unwrap_or(Path::new(""));
        let exact = folder.join(name);
        if self.exists(&exact) {
            return Ok(exact);
        }
        let name = name.replace('\\', "/");
        let mut parts = Path::new(&name).components().filter(|part| *part != Component::CurDir);
        let mut path = folder.to_path_buf();
        for part in parts.by_ref() {
            if path.join(part).exists() {
                path.push(part);
                continue;
            }
            let found = self.in_any_case(&path, part.as_os_str())?;
            path.push(found.as_deref().unwrap_or(part.as_os_str()));
            if found.is_none() {
                break;
            }
        }
        path.extend(parts);
        Ok(path)
    }

    /// Exporters write the folders of the machine that they ran on. So a file that is not where its name says is looked
    /// for by ever shorter ends of the name, and then in the usual folders of textures.
    pub fn resolve_exported(&self, referrer: &Path, name: &str) -> Result<PathBuf, String> {
        let path = self.resolve(referrer, name)?;
        if self.exists(&path) {
            return Ok(path);
        }
        let parts = name.rsplit(['/', '\\']).filter(|part| !part.is_empty()).take_while(|part| *part != "..");
        let mut parts: Vec<&str> = parts.take(LONGEST_TAIL).collect();
        parts.reverse();
        let Some(file) = parts.last() else { return Ok(path) };
        let tails = (0..parts.len()).map(|start| parts[start..].join("/"));
        for candidate in tails.chain([format!("{TEXTURES}/{file}"), format!("../{TEXTURES}/{file}")]) {
            let found = self.resolve(referrer, &candidate)?;
            if self.exists(&found) && !found.is_dir() {
                return Ok(found);
            }
        }
        Ok(path)
    }

    fn in_any_case(&self, folder: &Path, name: &OsStr) -> Result<Option<OsString>, String> {
        match self.listing(folder).by_lower_case.get(&lower_case(name)).map_or(&[][..], Vec::as_slice) {
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            [a, b, ..] => Err(format!("`{}` could be `{}` or `{}`", name.display(), a.display(), b.display())),
        }
    }
}
