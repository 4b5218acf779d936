//! A policy as arguments for `bwrap`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::{Policy, Rule};

/// `/run` is emptied, because its sockets (Docker, D-Bus, agents) lead out. These parts hold only programs.
const KEPT_IN_RUN: &[&str] = &["/run/current-system", "/run/opengl-driver"];

/// There is no `--die-with-parent` and no `--new-session`: the command stays in its supervised group, where TERM
/// reaches it, and that group has no terminal.
pub(super) fn wrapper(program: &Path, policy: &Policy) -> Vec<OsString> {
    let mut words = vec![program.as_os_str().to_owned()];
    let mut add = |flags: &str, paths: &[&Path]| {
        words.extend(flags.split(' ').map(OsString::from).chain(paths.iter().map(OsString::from)));
    };
    add("--unshare-all --cap-drop ALL --ro-bind / / --dev /dev --proc /proc --tmpfs /run", &[]);
    add("--setenv TMPDIR /tmp --bind", &[&policy.temporary, Path::new("/tmp")]);
    for path in KEPT_IN_RUN.iter().map(Path::new).filter(|path| path.exists()) {
        add("--ro-bind", &[path, path]);
    }
    if policy.network {
        add("--share-net", &[]);
        if let Some(resolver) =
            Path::new("/etc/resolv.conf").canonicalize().ok().filter(|file| file.starts_with("/run"))
        {
            add("--ro-bind", &[&resolver, &resolver]);
        }
    }
    let mut emptied = vec![Path::new("/run")];
    for (path, rule) in &policy.rules {
        match rule {
            Rule::Writable => add("--bind", &[path, path]),
            Rule::Visible | Rule::ReadOnly => add("--ro-bind", &[path, path]),
            Rule::Hidden if path.is_dir() => {
                // git would take the files of a folder that reads as empty for deleted, and commit that.
                add(if policy.is_sealed_in_writable(path) { "--perms 0 --tmpfs" } else { "--tmpfs" }, &[path]);
                emptied.push(path);
            }
            // Package managers stop at an `.npmrc` that they cannot open, so it reads as empty.
            Rule::Hidden if path.file_name() == Some(OsStr::new(".npmrc")) => add("--dev-bind /dev/null", &[path]),
            // A device that is mounted this way cannot be opened.
            Rule::Hidden => add("--ro-bind /dev/null", &[path]),
        }
    }
    for folder in emptied {
        add("--remount-ro", &[folder]);
    }
    add("--", &[]);
    words
}
