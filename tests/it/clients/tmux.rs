//! A real terminal, with a tmux server of its own.

use crate::harness::*;

pub struct Tmux(Place);

impl Tmux {
    /// Runs a shell line in which `pilcrow` is the binary under test. Its exit code is then shown as `exit=N`, with
    /// `restored` if the terminal's modes are as they were.
    pub fn start(place: &Place, line: &str) -> Self {
        let script = format!(
            "pilcrow() {{ sh -c 'echo $$ > ../pid; exec \"$0\" \"$@\"' '{}' \"$@\"; }}\n\
             trap : INT; modes=$(stty -g)\n{line}\n\
             echo \"exit=$? $([ \"$modes\" = \"$(stty -g)\" ] && echo restored)\"; cat",
            place.pilcrow(&[]).get_program().display()
        );
        let tmux = Self(place.clone());
        tmux.command(&["new-session", "-d", "-x", "90", "-y", "40", "sh", "-c", &script]);
        tmux
    }

    #[track_caller]
    pub fn command(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments).expect("tmux is installed");
        assert!(output.status.success(), "tmux {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn output(&self, arguments: &[&str]) -> std::io::Result<std::process::Output> {
        self.0
            .command("tmux")
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.outer.join("tmux"))
            .args(arguments)
            .output()
    }

    /// Presses keys, by their tmux names.
    pub fn press(&self, keys: &[&str]) {
        self.command(&[&["send-keys"], keys].concat());
    }

    /// Types a line.
    pub fn enter(&self, line: &str) {
        self.press(&["-l", line]);
        self.press(&["Enter"]);
    }

    pub fn paste(&self, text: &str) {
        self.command(&["set-buffer", text, ";", "paste-buffer", "-p"]);
    }

    pub fn screen(&self) -> String {
        self.command(&["capture-pane", "-p"])
    }

    /// The screen, with the escape codes of its styles.
    pub fn styled(&self) -> String {
        self.command(&["capture-pane", "-p", "-e"])
    }

    /// Waits until the screen shows `text`, and returns the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    /// Waits until the last line on the screen ends in `prompt`.
    #[track_caller]
    pub fn wait_for_prompt(&self, prompt: &str) -> String {
        self.wait_until(prompt, |screen| screen.trim_end().ends_with(prompt))
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let mut screen = String::new();
        eventually(&format!("the screen shows {what:?}"), || {
            screen = self.screen();
            holds(&screen)
        });
        screen
    }

    /// Asserts that pilcrow exits with `code`, and leaves the terminal as it found it.
    #[track_caller]
    pub fn exits(&self, code: u8) {
        assert_has(self.wait_for("exit="), &format!("exit={code} restored"));
        assert_eq!(self.command(&["display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"]), "0 0 1\n");
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        if let (true, Ok(screen)) = (std::thread::panicking(), self.output(&["capture-pane", "-p"])) {
            eprintln!("--- the screen\n{}", String::from_utf8_lossy(&screen.stdout).trim_end());
        }
        let _ = self.output(&["kill-server"]);
    }
}
