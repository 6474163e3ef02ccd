//! `burnish slurm`: a job array with a task for each shard, and a job that merges them afterwards.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use burnish_core::scene::Named;
use burnish_formats::Output;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};

use crate::arguments::{Render, Slurm};
use crate::destinations::Destinations;
use crate::paths::{sibling, tag};
use crate::{start_threads, tell, words};

/// The flags of `render` that the scripts set for themselves. The rest go to each task as they were given.
const OWN_FLAGS: &[&str] = &["output", "film", "stats"];
const TASK: &str = "\"$SLURM_ARRAY_TASK_ID\"";

pub fn run(arguments: &Slurm, matches: &ArgMatches) -> Result<()> {
    let Slurm { render, shards, .. } = arguments;
    let job = Job::plan(render, *shards)?;
    let (array, merge) = (job.has_work.then(|| job.array_script(matches)).transpose()?, job.merge_script()?);
    if arguments.dry_run {
        let scripts: Vec<Vec<u8>> = array.into_iter().chain([merge]).collect();
        return Ok(io::stdout().write_all(&scripts.join(&b'\n'))?);
    }
    let array = array.map(|script| submit(&script, arguments, None)).transpose()?;
    let merge = submit(&merge, arguments, array.as_deref()).with_context(|| match &array {
        Some(array) => format!("job {array} renders the shards, but their merge was not submitted"),
        None => "the merge was not submitted".into(),
    })?;
    if !render.quiet {
        let names = words::paths(job.destinations.names().chain(job.film.as_deref()));
        match &array {
            Some(array) => tell(format_args!(
                "job {array} renders {} into {}",
                words::count(*shards, "shard"),
                job.folder.display()
            )),
            None => tell("note: the film already holds all the samples that were asked for"),
        }
        tell(format_args!("job {merge} then writes {names}"));
    }
    Ok(array.iter().chain([&merge]).try_for_each(|id| writeln!(io::stdout(), "{id}"))?)
}

struct Job<'a> {
    render: &'a Render,
    shards: u32,
    destinations: Destinations,
    /// For the shards' films. The same command gives the same one, and so continues.
    folder: PathBuf,
    /// The merged film. Shards that stop at a time are unfinished, so they are kept instead.
    film: Option<PathBuf>,
    /// Whether that is there already, for the shards to extend.
    extends: bool,
    has_work: bool,
    /// The flags for the view, the exposure and the passes.
    display: Vec<String>,
}

impl<'a> Job<'a> {
    /// Finds now whatever would make the jobs fail hours later.
    fn plan(render: &'a Render, shards: u32) -> Result<Self> {
        start_threads(None)?;
        let destinations = Destinations::prepare(&render.outputs(), &render.images, render.stats.as_deref())?;
        let loaded = render.load()?;
        let (label, beside) = (render.label(&loaded.scene), render.first_output());
        let fingerprint = label.subject.fingerprint();
        let passes = tag(Vec::from_iter(label.passes.iter().map(|pass| pass.name())));
        let usual_film = render.time.is_none().then(|| sibling(&beside, &format!("{fingerprint}.merged.film")));
        let film = render.film.clone().or(usual_film);
        let output = film.as_deref().map(Output::prepare).transpose()?;
        destinations.check(label.subject.region(), output.as_ref(), (&loaded.sources, "the scene's own files"))?;
        let base = film.as_deref().filter(|film| film.exists());
        let from = base.map_or(Ok(0), |base| {
            burnish_cli::extended_film(base, &label, render.mix_versions).map(|(from, _)| from)
        })?;
        Ok(Self {
            folder: sibling(&beside, &format!("{fingerprint}.{from}-{}.{shards}-shards.{passes}", label.goal())),
            extends: base.is_some(),
            has_work: from < label.goal(),
            display: [format!("--view={}", label.view.name()), format!("--exposure={}", label.exposure)]
                .into_iter()
                .chain(label.passes.iter().map(|pass| format!("--aov={}", pass.name())))
                .collect(),
            render,
            shards,
            destinations,
            film,
        })
    }

    fn array_script(&self, matches: &ArgMatches) -> Result<Vec<u8>> {
        let array = format!("--array=0-{}", self.shards - 1);
        let mut script = Script::new(&["--job-name=burnish", &array], self.render.threads)?;
        script.code("mkdir -p --").word(&self.folder)?.code("\n");
        script
            .code("# With exec, Slurm's signals reach the render. A task that is run again continues from its film.\n");
        script.code("exec").word(std::env::current_exe()?)?.code(" render");
        for flag in Render::augment_args(clap::Command::new("render")).get_arguments() {
            let id = flag.get_id().as_str();
            let is_given = matches.value_source(id) == Some(ValueSource::CommandLine) && !OWN_FLAGS.contains(&id);
            let Some(name) = flag.get_long().filter(|_| is_given) else { continue };
            for value in matches.get_raw(id).into_iter().flatten() {
                if flag.get_action().takes_values() {
                    script.flag(name, value)?
                } else {
                    script.word(format!("--{name}"))?
                };
            }
        }
        script.threads().code(&format!(" \\\n    --shard={TASK}/{}", self.shards));
        script.flag("film", self.folder.join("shard-"))?.code(TASK).code(".film");
        if let Some(base) = self.film.as_ref().filter(|_| self.extends) {
            script.flag("extend", base)?;
        }
        if let Some(stats) = &self.render.stats {
            script.flag("stats", sibling(stats, ""))?.code(TASK).code(".json");
        }
        script.code(" --").word(&self.render.source.scene)?.code("\n");
        Ok(script.text)
    }

    fn merge_script(&self) -> Result<Vec<u8>> {
        let mut script = Script::new(&["--job-name=burnish-merge", "--kill-on-invalid-dep=yes"], self.render.threads)?;
        let shard_films = self.folder.join("shard-");
        script.word(std::env::current_exe()?)?.code(" merge").threads();
        let switches = [
            ("--partial", self.film.is_none()),
            ("--mix-versions", self.render.mix_versions),
            ("--quiet", self.render.quiet),
            ("--denoise", self.render.images.denoise),
            ("--half", self.render.images.half),
        ];
        for flag in switches
            .into_iter()
            .filter_map(|(flag, is_set)| is_set.then_some(flag))
            .chain(self.display.iter().map(String::as_str))
        {
            script.word(flag)?;
        }
        let outputs = self.destinations.names().map(|path| ("output", path));
        for (name, path) in outputs.chain(self.film.as_deref().map(|film| ("film", film))) {
            script.flag(name, path)?;
        }
        script.code(" --");
        if let Some(base) = self.film.as_ref().filter(|_| self.extends) {
            script.word(base)?;
        }
        if self.has_work {
            script.word(&shard_films)?.code("*.film");
            if self.film.is_some() {
                script.code("\n# The merged film holds all that these did.\nrm -r --").word(&self.folder)?;
            }
        }
        script.code("\n");
        Ok(script.text)
    }
}

/// A shell script in which all that users wrote is quoted. None of that goes into an `#SBATCH` line.
struct Script {
    text: Vec<u8>,
    has_thread_count: bool,
}

impl Script {
    fn new(directives: &[&str], threads: Option<u16>) -> Result<Self> {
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

    fn code(&mut self, code: &str) -> &mut Self {
        self.text.extend(code.as_bytes());
        self
    }

    fn word(&mut self, word: impl AsRef<OsStr>) -> Result<&mut Self> {
        if !self.text.ends_with(b"\n") {
            self.code(" ");
        }
        self.quoted(word.as_ref())
    }

    fn flag(&mut self, name: &str, value: impl AsRef<OsStr>) -> Result<&mut Self> {
        self.code(&format!(" --{name}=")).quoted(value.as_ref())
    }

    fn quoted(&mut self, text: &OsStr) -> Result<&mut Self> {
        self.text.extend(&*shlex::bytes::try_quote(text.as_encoded_bytes())?);
        Ok(self)
    }

    /// Not every cluster confines a job to the cores that it was given.
    fn threads(&mut self) -> &mut Self {
        if self.has_thread_count { self } else { self.code(" ${SLURM_CPUS_ON_NODE:+--threads=$SLURM_CPUS_ON_NODE}") }
    }
}

/// Returns the job's id.
fn submit(script: &[u8], arguments: &Slurm, after: Option<&str>) -> Result<String> {
    let mut command = Command::new("sbatch");
    command.arg("--parsable").args(&arguments.sbatch).args(after.map(|id| format!("--dependency=afterok:{id}")));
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
