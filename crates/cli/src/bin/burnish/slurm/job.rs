//! The files of a render on a cluster, and the scripts that make them. Slurm may run any script again from its top.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burnish_cli::{BaseFilm, Outputs, Sources, sibling, tag};
use burnish_core::World;
use burnish_core::scene::Named;
use burnish_formats::film::Label;
use burnish_formats::{Loaded, Output};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};

use super::script::Script;
use crate::arguments::{Render, Slurm};
use crate::console::Console;
use crate::process::start_threads;

/// The flags of `render` that the scripts set for themselves. The rest go to each task as they were given.
const OWN_FLAGS: &[&str] = &["output", "film", "stats"];
const SHARD: &str = "\"$shard\"";

pub struct Job<'a> {
    arguments: &'a Slurm,
    label: Label,
    /// The stops of exposure that the user asked for, in the scene or by the flag.
    asked_exposure: f32,
    outputs: Outputs,
    /// For the shards' films. The same command gives the same one, and so continues.
    pub folder: PathBuf,
    /// The merged film. Shards that stop at a time are unfinished, so they are kept instead.
    film: Option<PathBuf>,
    /// Whether that is there already, for the shards to extend.
    extends: bool,
    pub has_work: bool,
}

impl<'a> Job<'a> {
    /// Finds now whatever would make the jobs fail hours later, or their picture wrong.
    pub fn plan(arguments: &'a Slurm, console: &Console) -> Result<Self> {
        let Slurm { render, shards, .. } = arguments;
        start_threads(None)?;
        let outputs = render.images.prepare(&render.outputs(), render.stats.as_deref())?;
        let Loaded { scene, notes, warnings, sources } = render.load()?;
        let world = World::new(&scene).with_context(|| render.source.scene.display().to_string())?;
        console.tell_of_scene(&notes, &warnings, &world);

        let label = render.label(&scene);
        let fingerprint = label.subject.fingerprint();
        let beside = render.first_output();
        let usual_film = render.time.is_none().then(|| sibling(&beside, &format!("{fingerprint}.merged.film")));
        let film = render.film.clone().or(usual_film);
        let output = film.as_deref().map(Output::prepare).transpose()?;
        outputs.check(label.subject.region(), output.as_ref(), Sources::of_scene(&sources))?;
        let read_base = |path| BaseFilm::read(path, &label, &world, render.mix_versions);
        let base = film.as_deref().filter(|film| film.exists()).map(read_base).transpose()?;
        base.iter().flat_map(|base| &base.warning).for_each(|text| console.warn(text));
        let from = base.as_ref().map_or(0, |base| base.samples);
        let passes = tag(Vec::from_iter(label.passes.iter().map(|pass| pass.name())));
        Ok(Self {
            folder: sibling(&beside, &format!("{fingerprint}.{from}-{}.{shards}-shards.{passes}", label.goal())),
            extends: base.is_some(),
            has_work: from < label.goal(),
            asked_exposure: render.look.exposure.unwrap_or(label.exposure - label.automatic_exposure),
            arguments,
            label,
            outputs,
            film,
        })
    }

    /// The files that the merge leaves.
    pub fn written(&self) -> impl Iterator<Item = &Path> {
        self.outputs.paths().chain(self.film.as_deref())
    }

    /// As few arrays as hold all shards, if each may have `largest` tasks.
    pub fn array_scripts(&self, matches: &ArgMatches, largest: u32) -> Result<Vec<Vec<u8>>> {
        let shards = self.arguments.shards;
        let script = |first: u32| self.array_script(matches, first..shards.min(first.saturating_add(largest)));
        (0..shards).step_by(largest as usize).map(script).collect()
    }

    fn array_script(&self, matches: &ArgMatches, shards: Range<u32>) -> Result<Vec<u8>> {
        let render = &self.arguments.render;
        let throttle = self.arguments.throttle.map_or(String::new(), |tasks| format!("%{tasks}"));
        let array = format!("--array=0-{}{throttle}", shards.len() - 1);
        let mut script = Script::new(&["--job-name=burnish", &array], render.threads)?;
        script.code(&format!("shard=$((SLURM_ARRAY_TASK_ID + {}))\n", shards.start));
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
        script.threads().code(&format!(" \\\n    --shard={SHARD}/{}", self.arguments.shards));
        script.flag("film", self.folder.join("shard-"))?.code(SHARD).code(".film");
        if let Some(base) = self.film.as_ref().filter(|_| self.extends) {
            script.flag("extend", base)?;
        }
        if let Some(stats) = &render.stats {
            script.flag("stats", sibling(stats, ""))?.code(SHARD).code(".json");
        }
        script.code(" --").word(&render.source.scene)?.code("\n");
        Ok(script.text)
    }

    pub fn merge_script(&self) -> Result<Vec<u8>> {
        let render = &self.arguments.render;
        let mut script = Script::new(&["--job-name=burnish-merge", "--kill-on-invalid-dep=yes"], render.threads)?;
        if let Some(film) = self.film.as_ref().filter(|_| self.has_work) {
            self.merge_shards(&mut script, film)?;
        }
        self.start_merge(&mut script)?;
        script.switch("--partial", self.film.is_none());
        script.switch("--denoise", render.images.denoise).switch("--half", render.images.half);
        script.flag("view", self.label.view.name())?.flag("exposure", self.asked_exposure.to_string())?;
        for pass in &self.label.passes {
            script.flag("aov", pass.name())?;
        }
        for path in self.outputs.paths() {
            script.flag("output", path)?;
        }
        script.code(" --");
        match &self.film {
            Some(film) => script.word(film)?,
            None => script.word(self.folder.join("shard-"))?.code("*.film"),
        };
        script.code("\n");
        Ok(script.text)
    }

    /// Wherever these steps are cut short, they can be run again.
    fn merge_shards(&self, script: &mut Script, film: &Path) -> Result<()> {
        let base = self.folder.join("base.film");
        let merged_folder = self.folder.with_added_extension("merged");
        script.code("# A job that is run again finds the folder whole, or else the film finished.\n");
        script.code("if [ -d").word(&self.folder)?.code(" ]; then\n");
        if self.extends {
            script.code("    [ -e").word(&base)?.code(" ] ||");
            self.start_merge(script)?;
            script.flag("film", &base)?.code(" --").word(film)?.code("\n");
        }
        self.start_merge(script.code("    "))?;
        script.flag("film", film)?.code(" --");
        if self.extends {
            script.word(&base)?;
        }
        script.word(self.folder.join("shard-"))?.code("*.film\n");
        script.code("    mv --").word(&self.folder)?.word(&merged_folder)?.code("\nfi\n");
        script.code("rm -rf --").word(&merged_folder)?.code("\n");
        Ok(())
    }

    fn start_merge(&self, script: &mut Script) -> Result<()> {
        let render = &self.arguments.render;
        script.word(std::env::current_exe()?)?.code(" merge").threads();
        script.switch("--mix-versions", render.mix_versions).switch("--quiet", render.quiet);
        Ok(())
    }
}
