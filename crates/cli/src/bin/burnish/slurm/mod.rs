//! `burnish slurm`: job arrays with a task for each shard, and a job that merges them afterwards.

mod cluster;
mod job;
mod script;

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::ArgMatches;
use job::Job;

use crate::arguments::Slurm;
use crate::console::Console;
use crate::words;

pub fn run(arguments: &Slurm, matches: &ArgMatches) -> Result<()> {
    let console = Console::new(arguments.render.quiet);
    let job = Job::plan(arguments, &console)?;
    let array_scripts = if job.has_work { job.array_scripts(matches, cluster::largest_array()?)? } else { Vec::new() };
    let merge_script = job.merge_script()?;
    if arguments.dry_run {
        return Ok(io::stdout().write_all(&[array_scripts, vec![merge_script]].concat().join(&b'\n'))?);
    }

    let submit = |script: &[u8], dependency, earlier: &[String]| {
        cluster::submit(script, &arguments.sbatch, dependency).with_context(|| match earlier {
            [] => "nothing was submitted".into(),
            ids => format!(
                "shards are rendered by job {}, but the rest and their merge were not submitted",
                ids.join(", ")
            ),
        })
    };
    let mut arrays: Vec<String> = Vec::new();
    for script in &array_scripts {
        // A throttle holds within one array, so under it the arrays take turns.
        let turn = arrays.last().filter(|_| arguments.throttle.is_some()).map(|id| format!("afterany:{id}"));
        arrays.push(submit(script, turn, &arrays)?);
    }
    let merge = submit(&merge_script, job.has_work.then(|| format!("afterok:{}", arrays.join(":"))), &arrays)?;

    if job.has_work {
        let shards = words::count(arguments.shards, "shard");
        console.summary(format_args!("job {} renders {shards} into {}", arrays.join(", "), job.folder.display()));
    } else {
        console.note("the film already holds all the samples that were asked for");
    }
    console.summary(format_args!("job {merge} then writes {}", words::paths(job.written())));
    Ok(arrays.iter().chain([&merge]).try_for_each(|id| writeln!(io::stdout(), "{id}"))?)
}
