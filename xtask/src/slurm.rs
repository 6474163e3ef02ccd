//! Starts a private Slurm of one node on loopback, and tries `burnish slurm` on it.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::shell::{command, output, release_binary, run};

const NEEDS: &str = "this needs Debian's slurmctld, slurmd, slurm-client and munge, with /usr/sbin on the PATH";
const PATIENCE: Duration = Duration::from_secs(300);
const SCENE: &str = "a \"scene\" of $USER's.toml";
const IMAGE: &str = "$(it's) %j.exr";
const SETTINGS: &str = "--size 320x320";

pub fn test() -> Result<()> {
    let burnish = release_binary()?;
    let cluster = Cluster::start().context(NEEDS)?;
    let folder = cluster.folder.path().join("work here");
    std::fs::create_dir(&folder)?;
    std::fs::write(folder.join(SCENE), output(&mut command(&burnish, "scenes cornell"))?)?;
    // The second round extends the film of the first.
    for (samples, requeues) in [(1500, true), (1600, false)] {
        let mut submit = cluster
            .command(&burnish, &format!("slurm {SETTINGS} --samples {samples} --shards 3 --checkpoint-every 200ms"));
        let jobs =
            output(submit.args([SCENE, "-o", IMAGE, "--stats", "task.json", "--", "--time=10"]).current_dir(&folder))?;
        let array = jobs.lines().next().context("no job was submitted")?;
        if requeues {
            let has_film = |entry: std::fs::DirEntry| entry.path().join("shard-1.film").exists();
            wait_for("a checkpoint of task 1", || Ok(folder.read_dir()?.flatten().any(has_film)))?;
            run(&mut cluster.command("scontrol", &format!("requeue {array}_1")))?;
        }
        wait_for("the jobs to end", || Ok(output(&mut cluster.command("squeue", "--noheader"))?.is_empty()))?;

        let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.join("task.1.json"))?)?;
        let traced = stats["traced_samples"].as_u64();
        let share = stats["samples"].as_u64().map(|samples| samples * 320 * 320);
        let log = std::fs::read_to_string(folder.join(format!("slurm-{array}_1.out")))?;
        println!("Task 1 logged:\n{log}");
        ensure!(
            !requeues || log.contains("continuing from") && (Some(1)..share).contains(&traced),
            "task 1 did not continue part-way"
        );

        let mut plain = command(&burnish, &format!("render {SETTINGS} --samples {samples} --quiet -o plain.exr"));
        run(plain.arg(SCENE).current_dir(&folder))?;
        ensure!(
            std::fs::read(folder.join(IMAGE))? == std::fs::read(folder.join("plain.exr"))?,
            "the cluster's picture differs"
        );
        println!("{samples} samples in 3 shards have the bytes of one render.\n");
    }
    Ok(())
}

fn wait_for(what: &str, mut is_so: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_so()? {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

struct Cluster {
    daemons: Vec<Child>,
    folder: TempDir,
}

impl Cluster {
    fn start() -> Result<Self> {
        let mut cluster = Self { daemons: Vec::new(), folder: tempfile::tempdir()? };
        let home = cluster.folder.path().to_owned();
        std::fs::write(home.join("slurm.conf"), configuration(&home)?)?;
        run(Command::new("mungekey").arg("--create").arg("--keyfile").arg(home.join("munge.key")))?;
        let files = ["socket", "key-file", "pid-file", "seed-file"].into_iter().zip(["socket", "key", "pid", "seed"]);
        let files = files.map(|(flag, ending)| format!("--{flag}={}/munge.{ending}", home.display()));
        cluster.spawn(cluster.command("munged", "--foreground --force").args(files))?;
        wait_for("munge", || Ok(home.join("munge.socket").exists()))?;
        cluster.spawn(&mut cluster.command("slurmctld", "-D -i"))?;
        cluster.spawn(&mut cluster.command("slurmd", "-D -N localhost"))?;
        wait_for("the node", || {
            for daemon in &mut cluster.daemons {
                ensure!(
                    daemon.try_wait()?.is_none(),
                    "a daemon ended:\n{}",
                    std::fs::read_to_string(home.join("log"))?
                );
            }
            Ok(cluster.command("sinfo", "--noheader --format=%t").output()?.stdout.starts_with(b"idle"))
        })?;
        Ok(cluster)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
        let mut command = command(program, arguments);
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command
    }

    fn spawn(&mut self, daemon: &mut Command) -> Result<()> {
        let log = std::fs::File::options().create(true).append(true).open(self.folder.path().join("log"))?;
        self.daemons.push(daemon.stdout(log.try_clone()?).stderr(log).spawn()?);
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.daemons.len() == 3 {
            let _ = self.command("scancel", "--me").output();
        }
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}

fn configuration(home: &Path) -> Result<String> {
    let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
    let controller = listeners[0].local_addr()?.port();
    let node = listeners[1].local_addr()?.port();
    let home = home.display();
    let user = output(&mut command("id", "-un"))?;
    // A requeued job waits until its old credential has expired.
    Ok(format!(
        "ClusterName=burnish
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket,cred_expire=5
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES State=UP
"
    ))
}
