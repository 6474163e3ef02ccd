//! Turns the signals that end a job into a request to save and stop.

use std::ffi::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::{consts, flag};

/// The handlers stay to the end, so a second signal cannot cut a save short.
pub struct Signals {
    caught: Arc<AtomicUsize>,
    has_nothing_to_save: Arc<AtomicBool>,
}

impl Signals {
    /// Until [`defer`](Self::defer), a signal ends the process at once.
    pub fn catch() -> io::Result<Self> {
        let signals = Self { caught: Arc::default(), has_nothing_to_save: Arc::new(AtomicBool::new(true)) };
        for signal in ending() {
            flag::register_conditional_shutdown(signal, 128 + signal, signals.has_nothing_to_save.clone())?;
            flag::register_usize(signal, signals.caught.clone(), signal as usize)?;
        }
        // A limit on file sizes should fail one write, as a full disk does, and not end the process.
        #[cfg(unix)]
        flag::register(consts::SIGXFSZ, Arc::default())?;
        Ok(signals)
    }

    pub fn defer(&self) {
        self.has_nothing_to_save.store(false, Ordering::SeqCst);
    }

    /// The exit status, if a signal has come.
    pub fn status(&self) -> Option<u8> {
        Some(self.caught.load(Ordering::Relaxed) as u8).filter(|&signal| signal > 0).map(|signal| 128 + signal)
    }
}

#[cfg(not(unix))]
fn ending() -> impl Iterator<Item = c_int> {
    [consts::SIGINT, consts::SIGTERM].into_iter()
}

/// `nohup` works by having SIGHUP ignored, which a handler would undo.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ending() -> impl Iterator<Item = c_int> {
    // SAFETY: all zeros is a valid `sigaction`. With no new action, the call only writes the present one there.
    let is_under_nohup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(consts::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    // Batch systems send the later ones as warnings, or at a limit.
    let always = [
        consts::SIGINT,
        consts::SIGTERM,
        consts::SIGQUIT,
        consts::SIGUSR1,
        consts::SIGUSR2,
        consts::SIGXCPU,
        consts::SIGALRM,
    ];
    always.into_iter().chain((!is_under_nohup).then_some(consts::SIGHUP))
}
