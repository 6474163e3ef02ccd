//! A film file that only this process may write.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use burnish_formats::{Error, Output};
use same_file::Handle;

use crate::Reel;

/// The lock is on a hidden file beside the film, since the film itself is replaced at each save. The system lets go of
/// it when the process ends, however that happens.
pub struct Vault {
    output: Output,
    lock_path: PathBuf,
    _lock: File,
}

impl Vault {
    /// Fails if the film cannot be written, or another process has claimed it.
    pub fn claim(path: &Path) -> Result<Self, Error> {
        let (output, fail) = (Output::prepare(path)?, |cause| Error::new(path, format!("cannot be locked: {cause}")));
        if !output.is_replaceable() {
            return Err(Error::new(path, "a film must be a regular file"));
        }
        let name = output.target().file_name().unwrap_or_default();
        let lock_path =
            output.target().with_file_name([".".as_ref(), name, ".lock".as_ref()].join(std::ffi::OsStr::new("")));
        loop {
            let lock = File::options().append(true).create(true).open(&lock_path).map_err(fail)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(Error::new(path, "the film is in use by another process")),
                // Some cluster file systems have no locks, and must not be shut out.
                Err(TryLockError::Error(_)) => {}
                // Its last owner may have removed the file after this process opened it.
                Ok(()) if !is_at(&lock, &lock_path).map_err(fail)? => continue,
                Ok(()) => {}
            }
            return Ok(Self { output, lock_path, _lock: lock });
        }
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Replaces the file, or leaves it as it was.
    pub fn save(&self, reel: &Reel) -> Result<(), Error> {
        reel.save(&self.output)
    }
}

impl Drop for Vault {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.lock_path);
    }
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    match Handle::from_path(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        there => Ok(there? == Handle::from_file(file.try_clone()?)?),
    }
}
