//! Asks Slurm for its limits, and submits jobs to it.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Slurm's own default for `MaxArraySize`.
const USUAL_ARRAY_SIZE: u32 = 1001;

/// The most tasks that one job array may have.
pub fn largest_array() -> Result<u32> {
    let printed = Command::new("scontrol").args(["show", "config"]).output().map(|output| output.stdout);
    let configuration = String::from_utf8_lossy(&printed.unwrap_or_default()).to_lowercase();
    let number_after = |key: &str| {
        let value = configuration.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start();
        value.split(|character: char| !character.is_ascii_digit()).next()?.parse::<u32>().ok()
    };
    // The second is one of the `SchedulerParameters`.
    let size = number_after("maxarraysize")
        .unwrap_or(USUAL_ARRAY_SIZE)
        .min(number_after("max_array_tasks").unwrap_or(u32::MAX));
    ensure!(size > 0, "this cluster allows no job arrays; submit each `burnish render --shard` as a job of its own");
    Ok(size)
}

/// Returns the job's id.
pub fn submit(script: &[u8], options: &[OsString], dependency: Option<String>) -> Result<String> {
    let mut command = Command::new("sbatch");
    command.arg("--parsable").args(options).args(dependency.map(|jobs| format!("--dependency={jobs}")));
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())
        .context("cannot run `sbatch`; is this a Slurm cluster? --dry-run prints the scripts")?;
    // If it refuses its options it reads nothing, and its status tells.
    let _ = child.stdin.take().map(|mut input| input.write_all(script));
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "`sbatch` failed ({})", output.status);
    // The id may be followed by a semicolon and the cluster's name.
    let printed = String::from_utf8_lossy(&output.stdout);
    let id = printed.lines().last().and_then(|line| line.split(';').next()).filter(|id| id.parse::<u64>().is_ok());
    id.map(String::from).with_context(|| format!("`sbatch` printed no job id: {printed:?}"))
}
