//! Which container a `docker` or `podman` command is about.

use std::path::PathBuf;

pub(super) const PROGRAMS: [&str; 2] = ["docker", "podman"];
/// The options of `run`, `exec` and `start` that take no value. One that is missing here hides the
/// word after it, which can cost a proof but gives no false one.
const SWITCHES: [&str; 23] = [
    "--attach",
    "--detach",
    "--disable-content-trust",
    "--env-host",
    "--http-proxy",
    "--init",
    "--interactive",
    "--no-healthcheck",
    "--no-hosts",
    "--oom-kill-disable",
    "--passwd",
    "--privileged",
    "--publish-all",
    "--quiet",
    "--read-only",
    "--read-only-tmpfs",
    "--replace",
    "--rm",
    "--rmi",
    "--rootfs",
    "--sig-proxy",
    "--tty",
    "--use-api-socket",
];
const SHORT_SWITCHES: &str = "ditPq";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Client {
    pub(super) program: &'static str,
    /// Before the subcommand. They can choose the daemon or the storage.
    pub(super) global_options: Vec<String>,
    pub(super) target: Target,
    /// It enters a container that was there already.
    pub(super) is_guest: bool,
    /// It makes one, and fails if the name is taken.
    pub(super) is_maker: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    /// Or an id.
    Name(String),
    IdFile(PathBuf),
}

impl Client {
    /// `None` for another command, or a container without a name.
    pub(super) fn of(words: &[&str]) -> Option<Client> {
        // A script that stands in for one has its interpreter first.
        let (at, program) = words.iter().take(2).enumerate().find_map(|(at, word)| {
            let name = word.rsplit('/').next()?;
            Some((at, PROGRAMS.into_iter().find(|program| *program == name)?))
        })?;
        let words = &words[at + 1..];
        let verb = words
            .iter()
            .position(|word| ["run", "exec", "start"].contains(word))?;
        let global_options = words[..verb]
            .strip_suffix(&["container"])
            .unwrap_or(&words[..verb]);
        if !are_options(global_options) {
            return None;
        }
        Some(Client {
            program,
            global_options: global_options.iter().map(|&word| word.to_owned()).collect(),
            target: target(words[verb], &words[verb + 1..])?,
            is_guest: words[verb] == "exec",
            is_maker: words[verb] == "run",
        })
    }
}

/// And no other subcommand, such as `compose`.
fn are_options(words: &[&str]) -> bool {
    let mut may_be_value = false;
    for word in words {
        if !word.starts_with('-') && (!may_be_value || *word == "compose") {
            return false;
        }
        may_be_value = word.starts_with('-') && !word.contains('=');
    }
    true
}

/// Options end at the image or the container. What follows is the job's own, `--name` too.
fn target(verb: &str, words: &[&str]) -> Option<Target> {
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            return (verb != "run").then(|| Target::Name(word.to_owned()));
        }
        let (option, value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None if takes_next_word(verb, word) => (word, words.next()),
            None => (word, None),
        };
        match (verb, option) {
            ("run", "--name") => return Some(Target::Name(value?.to_owned())),
            ("run", "--cidfile") => return Some(Target::IdFile(value?.into())),
            _ => {}
        }
    }
    None
}

fn takes_next_word(verb: &str, option: &str) -> bool {
    if option.starts_with("--") {
        let is_switch = SWITCHES.contains(&option) && (option != "--attach" || verb == "start");
        return !is_switch && option != "--";
    }
    // In `-itv DIR` the last letter takes it. In `-eNAME` the value is joined.
    let is_switch = |letter| SHORT_SWITCHES.contains(letter) || (letter == 'a' && verb == "start");
    option[1..].trim_start_matches(is_switch).len() == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target_of(line: &str) -> Option<Target> {
        Some(Client::of(&Vec::from_iter(line.split(' ')))?.target)
    }

    #[test]
    fn the_container_is_found_among_the_options() {
        for line in [
            "docker exec box python train.py --name other",
            "/usr/bin/docker exec -it -e A=1 -w /work -uroot --env-file f box sh",
            "docker -H unix:///d.sock container exec -- box true",
            "docker run --rm --gpus all -itv a:b --name box image",
            "podman --root /store run --name=box --rootfs /tree sh",
            "/bin/sh /usr/bin/docker start -ai box",
        ] {
            assert_eq!(target_of(line), Some(Target::Name("box".into())), "{line}");
        }
        let by_file = target_of("docker run --cidfile id image");
        assert_eq!(by_file, Some(Target::IdFile("id".into())));
    }

    #[test]
    fn no_other_word_is_taken_for_it() {
        for line in [
            "docker run --rm image python train.py --name box",
            "docker run -d --init image --name box",
            "docker compose exec box sh",
            "docker --debug compose exec box sh",
            "docker logs run box",
            "docker exec",
            "python exec box",
        ] {
            assert_eq!(target_of(line), None, "{line}");
        }
    }
}
