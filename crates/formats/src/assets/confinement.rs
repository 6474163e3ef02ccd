//! What an imported file may read. It may come from a stranger, and what it reads can show in a picture or an error.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::files::folder_of;

/// Exporters put images in a folder of this name, in the model's folder or beside it.
pub const TEXTURES: &str = "textures";

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Image,
    Other,
}

pub struct Confinement {
    /// As the user named it.
    imported: PathBuf,
    /// The user chose the file itself, so it may be a link to anywhere.
    target: Option<PathBuf>,
    /// A built-in file has none.
    folder: Option<PathBuf>,
}

impl Confinement {
    pub fn new(imported: &Path) -> Self {
        Self {
            imported: imported.into(),
            target: imported.canonicalize().ok(),
            folder: folder_of(imported).canonicalize().ok(),
        }
    }

    /// `file` is canonical.
    pub fn permits(&self, file: &Path, content: Content) -> bool {
        let is_inside = self.folder.as_ref().is_some_and(|folder| file.starts_with(folder));
        is_inside || self.target.as_deref() == Some(file) || content == Content::Image && self.is_in_textures(file)
    }

    /// This goes by the file's real place, so a `textures` that is a link to elsewhere does not count.
    fn is_in_textures(&self, file: &Path) -> bool {
        let above = self.folder.as_deref().and_then(Path::parent);
        let below = above.and_then(|above| file.parent()?.strip_prefix(above).ok());
        below.and_then(|below| below.iter().next()).is_some_and(|name| name.eq_ignore_ascii_case(TEXTURES))
    }

    /// `named` leads to the canonical `file`.
    pub fn refusal(&self, named: &Path, file: &Path) -> Error {
        let problem = format!(
            "it names {}, which is outside its own folder; if you trust it, give --allow-folder DIR, with {} as DIR",
            named.display(),
            folder_of(file).display()
        );
        Error::new(&self.imported, problem)
    }
}
