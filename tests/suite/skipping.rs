//! The harness itself: a skip says why, and is a failure where the need is required.

use std::env;
use std::process::Command;

use rastrum_tests::{Outcome, Suite, ensure, test_data};

pub fn register(suite: &mut Suite) {
    suite.test("test_data_is_present", || test_data("bench/scenes").map(drop));
    suite.test("only_a_need_that_is_not_required_skips", only_a_need_that_is_not_required_skips);
}

fn only_a_need_that_is_not_required_skips() -> Outcome {
    for (variable, value, passes, expected) in [
        ("CI", "false", true, "skipped, needs data: "),
        ("CI", "true", false, "this run requires data: "),
        ("RASTRUM_OPTIONAL", "desktop,data", true, "skipped, needs data: "),
        ("RASTRUM_OPTIONAL", "desktop", false, "this run requires data: "),
        ("RASTRUM_REQUIRE", "gpu", true, "skipped, needs data: "),
        ("RASTRUM_REQUIRE", "gpu,data", false, "this run requires data: "),
    ] {
        let output = Command::new(env::current_exe()?)
            .args(["--exact", "skipping::test_data_is_present"])
            .env_remove("RASTRUM_REQUIRE")
            .env_remove("RASTRUM_OPTIONAL")
            .envs([("CI", "true"), ("RASTRUM_TEST_DATA", "no-such-folder"), (variable, value)])
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let right = output.status.success() == passes && text.contains(expected);
        ensure!(right && text.contains("no-such-folder"), "with {variable}={value}:\n{text}");
    }
    Ok(())
}
