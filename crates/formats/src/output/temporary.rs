//! The hidden file that is filled and then renamed over an output.
//!
//! Its name has a fixed length, so any name that the file system takes can be written. Its writer holds a lock on it,
//! so one that a killed process has left can be told from one that is in use.

use std::fs::{DirEntry, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

const PREFIX: &str = ".burnish-";
const SUFFIX: &str = ".tmp";
/// Where its lock cannot tell, a file is abandoned once nothing has written to it for this long.
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);

/// On some cluster file systems, a lock shows only on the machine that holds it.
fn prefix_of_this_machine() -> String {
    let machine = blake3::hash(gethostname::gethostname().as_encoded_bytes());
    format!("{PREFIX}{}-", &machine.to_hex()[..8])
}

pub fn create(folder: &Path) -> io::Result<NamedTempFile> {
    let prefix = prefix_of_this_machine();
    loop {
        let file =
            tempfile::Builder::new().prefix(&prefix).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
        // Another process may remove it before it is locked. Where nothing can be locked, none does.
        if file.as_file().lock().is_err() || file.path().try_exists()? {
            return Ok(file);
        }
    }
}

/// Replaces `target` once the new contents are on the disk, and keeps its permissions.
pub fn replace(target: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let temporary = create(folder)?;
    let file = temporary.as_file();
    if let Ok(old) = target.metadata() {
        // Only root may give a file away, and some file systems have neither owners nor permissions.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(file, Some(old.uid()), Some(old.gid()));
        }
        let _ = file.set_permissions(old.permissions());
    }
    fill(file)?;
    file.sync_all()?;
    temporary.persist(target)?;
    // The new name must be on the disk too.
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

/// Removes those that killed processes have left in a folder, as far as it can.
pub fn remove_abandoned(folder: &Path) {
    let own_prefix = prefix_of_this_machine();
    let remove_if_abandoned = |entry: DirEntry| -> io::Result<()> {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !(name.starts_with(PREFIX) && name.ends_with(SUFFIX) && entry.file_type()?.is_file()) {
            return Ok(());
        }
        let file = File::options().write(true).open(entry.path())?;
        let is_old = file.metadata()?.modified()?.elapsed().is_ok_and(|pause| pause > LONGEST_PAUSE);
        let is_abandoned = match file.try_lock() {
            Ok(()) => is_old || name.starts_with(&own_prefix),
            Err(TryLockError::Error(_)) => is_old,
            Err(TryLockError::WouldBlock) => false,
        };
        if is_abandoned {
            std::fs::remove_file(entry.path())?;
        }
        Ok(())
    };
    folder.read_dir().into_iter().flatten().flatten().for_each(|entry| drop(remove_if_abandoned(entry)));
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_abandoned_files_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let in_use = create(folder.path()).unwrap();
        let (_, abandoned) = create(folder.path()).unwrap().keep().unwrap();
        let [remote, old_remote, users] =
            [".burnish-elsewhere-1.tmp", ".burnish-elsewhere-2.tmp", ".notes.tmp"].map(|name| folder.path().join(name));
        File::create(&remote).unwrap();
        for path in [&old_remote, &users] {
            File::create(path).unwrap().set_modified(SystemTime::now() - 2 * LONGEST_PAUSE).unwrap();
        }
        remove_abandoned(folder.path());
        assert!(in_use.path().exists() && remote.exists() && users.exists());
        assert!(!abandoned.exists() && !old_remote.exists());
    }
}
