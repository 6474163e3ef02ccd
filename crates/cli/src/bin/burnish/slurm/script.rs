//! Writes batch scripts.

use std::ffi::OsStr;

use anyhow::Result;

/// A shell script in which all that users wrote is quoted. None of that goes into an `#SBATCH` line.
pub struct Script {
    pub text: Vec<u8>,
    has_thread_count: bool,
}

impl Script {
    pub fn new(directives: &[&str], threads: Option<u16>) -> Result<Self> {
        let cores = threads.map(|threads| format!("--cpus-per-task={threads}"));
        let mut script = Self { text: b"#!/bin/sh\n".into(), has_thread_count: threads.is_some() };
        for directive in
            directives.iter().copied().chain(["--nodes=1", "--requeue", "--open-mode=append"]).chain(cores.as_deref())
        {
            script.code(&format!("#SBATCH {directive}\n"));
        }
        script.code("set -e\ncd").word(std::env::current_dir()?)?.code("\n");
        Ok(script)
    }

    pub fn code(&mut self, code: &str) -> &mut Self {
        self.text.extend(code.as_bytes());
        self
    }

    pub fn word(&mut self, word: impl AsRef<OsStr>) -> Result<&mut Self> {
        if !self.text.last().is_some_and(u8::is_ascii_whitespace) {
            self.code(" ");
        }
        self.quoted(word.as_ref())
    }

    pub fn flag(&mut self, name: &str, value: impl AsRef<OsStr>) -> Result<&mut Self> {
        self.code(&format!(" --{name}=")).quoted(value.as_ref())
    }

    pub fn switch(&mut self, name: &'static str, is_set: bool) -> &mut Self {
        if is_set { self.code(" ").code(name) } else { self }
    }

    fn quoted(&mut self, text: &OsStr) -> Result<&mut Self> {
        self.text.extend(&*shlex::bytes::try_quote(text.as_encoded_bytes())?);
        Ok(self)
    }

    /// Not every cluster confines a job to the cores that it was given.
    pub fn threads(&mut self) -> &mut Self {
        if self.has_thread_count { self } else { self.code(" ${SLURM_CPUS_ON_NODE:+--threads=$SLURM_CPUS_ON_NODE}") }
    }
}
