//! A film file that only this process may write.

use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use burnish_formats::{Error, Output};
use same_file::Handle;

use crate::Reel;

/// A film file that only this process may write.
///
/// The lock is on a hidden file beside the film, since the film itself is replaced at each save. The system lets go of
/// it when the process ends, however that happens.
pub struct Vault {
    output: Output,
    lock_path: PathBuf,
    lock_failure: Option<io::Error>,
    _lock: File,
}

impl Vault {
    /// Fails if the film cannot be written, or another process has claimed it.
    pub fn claim(path: &Path) -> Result<Self, Error> {
        let output = Output::prepare(path)?;
        if !output.is_replaceable() {
            return Err(Error::new(path, "a film must be a regular file"));
        }
        let lock_path = lock_path(output.target());
        let fail = |cause| Error::new(path, format!("cannot be locked: {cause}"));
        loop {
            // Windows cannot lock a file that is open only for appending.
            let lock =
                File::options().read(true).write(true).create(true).truncate(false).open(&lock_path).map_err(fail)?;
            let lock_failure = match lock.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(Error::new(path, "the film is in use by another process")),
                // Some cluster file systems have no locks, and must not be shut out.
                Err(TryLockError::Error(cause)) => Some(cause),
                // Its last owner may have removed the file after this process opened it.
                Ok(()) if !is_at(&lock, &lock_path).map_err(fail)? => continue,
                Ok(()) => None,
            };
            return Ok(Self { output, lock_path, lock_failure, _lock: lock });
        }
    }

    /// Whether a process has claimed this film, or was killed while it had.
    pub(crate) fn has_lock_file(path: &Path) -> bool {
        lock_path(path).exists()
    }

    /// Says so if the file system gave no lock.
    pub fn warning(&self) -> Option<String> {
        let path = self.output.path().display();
        let warn = |cause| format!("{path} cannot be locked ({cause}), so nothing stops two processes from writing it");
        self.lock_failure.as_ref().map(warn)
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Replaces the file, or leaves it as it was.
    pub fn save(&self, reel: &Reel) -> Result<(), Error> {
        reel.save(&self.output)
    }

    /// Deletes the film, if it can.
    pub(crate) fn remove(self) {
        let _ = std::fs::remove_file(self.output.path());
    }
}

impl Drop for Vault {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.lock_path);
    }
}

/// `.NAME.lock`, with a hash in place of a name that leaves no room for that.
fn lock_path(film: &Path) -> PathBuf {
    const LONGEST_NAME: usize = 255 - "..lock".len();
    let name = film.file_name().unwrap_or_default();
    let hash = blake3::hash(name.as_encoded_bytes()).to_hex();
    let name = if name.len() > LONGEST_NAME { hash.as_str().as_ref() } else { name };
    film.with_file_name([".".as_ref(), name, ".lock".as_ref()].join(OsStr::new("")))
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    match Handle::from_path(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        there => Ok(there? == Handle::from_file(file.try_clone()?)?),
    }
}
