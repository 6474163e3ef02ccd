//! Builds the benchmarks of a commit, runs them, and reads what criterion measured.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::shell::{built, command, output, run};

const BUILD: &str = "bench --package burnish-benches --bench throughput --no-run";
const COMMITS: &str = "target/bench-commits";

/// The benchmarks' program.
pub struct Suite(PathBuf);

/// For each benchmark, the elements a second of each of its samples, slowest first.
pub type Rates = BTreeMap<String, Vec<f64>>;

impl Suite {
    pub fn of_working_tree() -> Result<Self> {
        built(&mut command(env!("CARGO"), BUILD)).map(Self)
    }

    /// Each commit is built once, apart from the working tree.
    pub fn of_commit(name: &str) -> Result<Self> {
        let commit =
            output(command("git", "rev-parse --verify --quiet --end-of-options").arg(format!("{name}^{{commit}}")));
        let commit = commit.with_context(|| format!("there is no commit `{name}`"))?;
        let home = std::path::absolute(COMMITS)?;
        let compiler = output(&mut command("rustc", "--version"))?.split(' ').nth(1).unwrap_or_default().to_owned();
        let program = home.join(format!("{commit}-{compiler}"));
        if !program.exists() {
            let source = tempfile::tempdir()?;
            run(command("git", "archive --output").arg(source.path().join("source.tar")).arg(&commit))?;
            // With the commit's own times, cargo would take another commit's build for a fresh one.
            run(command("tar", "-xmf source.tar").current_dir(&source))?;
            let fresh =
                built(command(env!("CARGO"), BUILD).arg("--target-dir").arg(home.join("target")).current_dir(&source))?;
            std::fs::rename(fresh, &program)?;
        }
        Ok(Self(program))
    }

    pub fn names(&self, filter: &str) -> Result<Vec<String>> {
        let listed = output(command(&self.0, "--bench --list --").arg(filter))?;
        Ok(listed.lines().filter_map(|line| line.strip_suffix(": benchmark")).map(String::from).collect())
    }

    /// As `cargo bench` does, with its output.
    pub fn measure(&self, filter: &str) -> Result<Rates> {
        self.rates(|program| run(program.arg("--").arg(filter)))
    }

    /// The best of ten brief samples, since other work on the machine can only slow one down.
    pub fn glance(&self, name: &str) -> Result<f64> {
        let rates = self.rates(|program| {
            let brief = "--warm-up-time 0.05 --measurement-time 0.25 --nresamples 1001 --exact";
            let output = program.args(brief.split(' ')).arg(name).output()?;
            ensure!(output.status.success(), "{name} failed:\n{}", String::from_utf8_lossy(&output.stderr));
            Ok(())
        })?;
        rates.get(name).and_then(|rates| rates.last().copied()).with_context(|| format!("{name} gave no result"))
    }

    fn rates(&self, run: impl FnOnce(&mut Command) -> Result<()>) -> Result<Rates> {
        let home = tempfile::tempdir()?;
        run(command(&self.0, "--bench --noplot").env("CRITERION_HOME", home.path()))?;
        let groups = home.path().read_dir()?.flatten().filter_map(|group| group.path().read_dir().ok());
        let results =
            groups.flatten().flatten().map(|benchmark| benchmark.path().join("new")).filter(|folder| folder.is_dir());
        results.map(|folder| read(&folder)).collect()
    }
}

fn read(folder: &Path) -> Result<(String, Vec<f64>)> {
    #[derive(Deserialize)]
    struct Benchmark {
        full_id: String,
        throughput: BTreeMap<String, f64>,
    }
    #[derive(Deserialize)]
    struct Sample {
        iters: Vec<f64>,
        /// In nanoseconds.
        times: Vec<f64>,
    }
    let Benchmark { full_id, throughput } = serde_json::from_slice(&std::fs::read(folder.join("benchmark.json"))?)?;
    let Sample { iters, times } = serde_json::from_slice(&std::fs::read(folder.join("sample.json"))?)?;
    let elements: f64 = throughput.values().sum();
    let mut rates: Vec<f64> =
        iters.iter().zip(times).map(|(iterations, time)| elements * iterations / time * 1e9).collect();
    rates.sort_by(f64::total_cmp);
    Ok((full_id, rates))
}
