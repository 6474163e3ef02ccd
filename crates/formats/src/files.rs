//! Where files come from.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A compressed file may unpack to this many bytes.
const MOST_UNPACKED: u64 = 4 << 30;

/// Where a scene and all that it names are read from.
#[derive(Clone, Copy, Debug)]
pub enum Files {
    Disk,
    /// Paths and contents, such as those built into a program. Any other path is on the disk.
    Memory(&'static [(&'static str, &'static [u8])]),
}

impl Files {
    /// The contents of a file that is not on the disk.
    pub(crate) fn built_in(self, path: &Path) -> Option<&'static [u8]> {
        let Self::Memory(files) = self else { return None };
        files.iter().find(|(name, _)| Path::new(name) == path).map(|&(_, bytes)| bytes)
    }

    /// Unpacks a file whose name ends in `.gz`.
    pub(crate) fn read(self, path: &Path) -> io::Result<Cow<'static, [u8]>> {
        let bytes: Cow<[u8]> = match self.built_in(path) {
            Some(bytes) => bytes.into(),
            // A device or a pipe might never end.
            None if !path.metadata()?.is_file() => return Err(io::Error::other("this is not a regular file")),
            None => std::fs::read(path)?.into(),
        };
        if last_extension(path) != "gz" {
            return Ok(bytes);
        }
        let mut unpacked = Vec::new();
        let length = flate2::read::MultiGzDecoder::new(&*bytes).take(MOST_UNPACKED + 1).read_to_end(&mut unpacked);
        match length.map_err(|cause| io::Error::other(format!("the gzip data is damaged or cut off: {cause}")))? as u64
        {
            ..=MOST_UNPACKED => Ok(unpacked.into()),
            _ => Err(io::Error::other("it unpacks to more than the limit of 4 GiB")),
        }
    }

    /// The same for all names of one file.
    pub(crate) fn identity(self, path: &Path) -> PathBuf {
        path.canonicalize().ok().filter(|_| self.built_in(path).is_none()).unwrap_or_else(|| path.into())
    }
}

/// `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn last_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// In lower case, and without a `.gz` after it.
pub(crate) fn extension(path: &Path) -> String {
    match last_extension(path) {
        packed if packed == "gz" => last_extension(&path.with_extension("")),
        plain => plain,
    }
}

/// UTF-8, or whatever a byte order mark says.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
