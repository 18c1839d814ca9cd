//! `completions`, in a real shell.

use std::process::Command;

use rastrum_tests::Suite;

use crate::sandbox::{Ran, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, bash_completes_commands_options_and_values);
}

fn bash_completes_commands_options_and_values() {
    let sandbox = Sandbox::new();
    sandbox.write("rastrum.bash", sandbox.run("completions bash").exits(0).stdout);
    let complete = r#"source rastrum.bash; COMP_WORDS=(rastrum "$@"); COMP_CWORD=$#
        _rastrum rastrum "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[@]}""#;
    for (typed, offered) in
        [("ba", "batch"), ("batch --res", "--resume"), ("render --cull b", "back")]
    {
        let mut shell = Command::new("bash");
        shell.args(["-c", complete, "bash"]).args(typed.split(' ')).current_dir(sandbox.path(""));
        assert_eq!(Ran::from(&mut shell).exits(0).stdout.trim(), offered);
    }
}
