//! Has release builds for Linux lay their code out by feature, as `packaging/layout.ld` says.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=packaging/layout.ld");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("PROFILE") != "release" {
        return;
    }
    let argument = format!("-T{}/packaging/layout.ld", variable("CARGO_MANIFEST_DIR"));
    if links_with(&argument) {
        println!("cargo::rustc-link-arg-bins={argument}");
    } else {
        println!(
            "cargo::warning=this linker does not take packaging/layout.ld, so the server will map about 3 MiB more"
        );
    }
}

/// GNU ld and LLD take such scripts; mold and gold do not.
fn links_with(argument: &str) -> bool {
    let source = PathBuf::from(variable("OUT_DIR")).join("empty.rs");
    std::fs::write(&source, "fn main() {}").expect("cannot write to OUT_DIR");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).args(["--out-dir", &variable("OUT_DIR"), "--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f')).arg(format!("-Clink-arg={argument}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.output().is_ok_and(|output| output.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
