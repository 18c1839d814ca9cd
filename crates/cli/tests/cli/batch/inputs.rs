//! Which assets a job has, what their folders are called, and which shard takes them.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use rastrum_tests::{Outcome, Suite, test_data};

use super::{Job, SMALL, counts, files, folders, log, logged, model, with_models};
use crate::sandbox::{Ran, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        files_folders_and_lists_give_the_same_job,
        assets_of_one_name_get_their_own_folders,
        odd_names_are_rendered,
        shards_cover_every_asset_once_wherever_it_lies,
        a_list_or_a_glob_may_grow_between_shards,
        what_is_not_the_assets_own_is_left_alone,
        mistakes_are_named_before_anything_is_made,
    );
    suite.test("only_the_bad_files_of_the_corpus_fail", only_the_bad_files_of_the_corpus_fail);
}

fn files_folders_and_lists_give_the_same_job() {
    let sandbox = with_models(3);
    sandbox.write("models/._m00.obj", "left by macOS");
    sandbox.write("models/notes.md", "not a model");
    symlink(".", sandbox.path("models/loop")).unwrap();
    sandbox.write("models/all.txt", "\u{feff}# Ours\r\nm02.obj\r\n\r\n\"m01.obj\" \r\n./m00.obj");
    sandbox.write("lists/found.LST", "models/m00.obj\nmodels/m01.obj\nmodels/m02.obj\n");
    sandbox.run(&format!("batch models --out folder {SMALL}")).exits(0);
    assert_eq!(folders(&sandbox, "folder"), ["m00", "m01", "m02"]);
    // As Windows PowerShell redirects it.
    let wide =
        "\u{feff}m00.obj\r\nm01.obj\r\nm02.obj\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("models/wide.txt", wide.collect::<Vec<_>>());
    let inputs =
        ["models/all.txt", "models/wide.txt", "lists/found.LST", "-", "models/m01.obj ./models/"];
    for (out, input) in inputs.iter().enumerate() {
        let mut command = sandbox.command(&format!("batch {input} --out {out} {SMALL}"));
        Ran::from(command.stdin(fs::File::open(sandbox.path("lists/found.LST")).unwrap())).exits(0);
        assert!(files(&sandbox, &out.to_string()) == files(&sandbox, "folder"), "{input}");
    }
}

fn assets_of_one_name_get_their_own_folders() {
    let sandbox = Sandbox::new();
    for (number, name) in ["a/chair.obj", "b/chair.obj", "b/table.obj"].into_iter().enumerate() {
        sandbox.write(name, model(number));
    }
    sandbox.run(&format!("batch a b --out out {SMALL}")).exits(0);
    assert_eq!(folders(&sandbox, "out"), ["a_chair_obj", "b_chair_obj", "table"]);
    let picture = |name| sandbox.image(&format!("out/{name}/color_000.png"));
    assert!(picture("a_chair_obj") != picture("b_chair_obj"));
}

fn odd_names_are_rendered() {
    let (sandbox, long) = (Sandbox::new(), "é".repeat(125) + ".obj");
    let names = ["caf\u{e9} \"1\".OBJ", "a\nb.obj", "-x.obj", "{view}.obj", "log.jsonl.obj", &long];
    let names = names.map(str::as_bytes).into_iter().chain([&b"\xff.obj"[..], b"\xfe.obj"]);
    names
        .for_each(|name| sandbox.write(sandbox.path("in").join(OsStr::from_bytes(name)), model(0)));
    let line = format!("batch in --out out --resume --json {SMALL}");
    assert_eq!(counts(sandbox.run(&line).exits(0)), [8, 0, 0]);
    assert_eq!(counts(sandbox.run(&line).exits(0)), [0, 8, 0]);
    assert_eq!((files(&sandbox, "out").len(), log(&sandbox, "out/log.jsonl").len()), (8 * 4, 16));
}

fn shards_cover_every_asset_once_wherever_it_lies() {
    let sandbox = with_models(12);
    // The same tree in another place, made in another order.
    (0..12).rev().for_each(|at| sandbox.write(format!("mnt/data/m{at:02}.obj"), model(at)));
    let elsewhere = sandbox.path("mnt/data").display().to_string();
    let line = |input: &str, rest: &str| format!("batch {input} {rest} --seed 5 --json {SMALL}");
    sandbox.run(&line("models", "--out whole")).exits(0);
    let start = |(shard, input): (usize, &str)| {
        Job::start(sandbox.command(&line(input, &format!("--out out --shard {shard}/3"))))
    };
    let jobs = [(0, "models"), (1, &elsewhere), (2, "mnt/data/")].map(start);
    let done = jobs.map(|job| counts(job.wait().exits(0))[0]);
    assert!(done.iter().sum::<u64>() == 12 && !done.contains(&0), "{done:?}");
    assert!(files(&sandbox, "out") == files(&sandbox, "whole"));
    assert_eq!(log(&sandbox, "out/log-1-of-3.jsonl").len() as u64, done[1]);
    assert_eq!(counts(sandbox.run(&line("models", "--out out --resume")).exits(0)), [0, 12, 0]);
}

fn a_list_or_a_glob_may_grow_between_shards() {
    let sandbox = with_models(12);
    let list: String = (0..12).map(|number| format!("models/m{number:02}.obj\n")).collect();
    let mut done = [0; 2];
    for (shard, list) in [list.clone(), list + "other/gone.obj"].iter().enumerate() {
        sandbox.write("all.txt", list);
        for (out, input) in ["all.txt", list].iter().enumerate() {
            let line = format!("batch {input} --out {out} --shard {shard}/2 --json {SMALL}");
            done[out] += counts(sandbox.run(&line))[0];
        }
    }
    assert_eq!([done, ["0", "1"].map(|out| folders(&sandbox, out).len() as u64)], [[12; 2]; 2]);
}

fn what_is_not_the_assets_own_is_left_alone() {
    let sandbox = with_models(2);
    sandbox.write("out/m00/transforms.json", "the user's");
    sandbox.write("other/m01.obj", model(9));
    assert_eq!(counts(sandbox.run(&format!("batch models --out out --json {SMALL}"))), [1, 0, 1]);
    let before = files(&sandbox, "out/m01");
    sandbox.run(&format!("batch other --out out {SMALL}")).exits(0);
    assert_eq!(folders(&sandbox, "out"), ["m00", "m01", "other_m01_obj"]);
    assert_eq!(sandbox.text("out/m00/transforms.json"), "the user's");
    assert!(files(&sandbox, "out/m01") == before);
}

fn mistakes_are_named_before_anything_is_made() {
    let sandbox = with_models(1);
    sandbox.write("empty/readme.md", "");
    sandbox.write("print0.txt", b"m.obj\0");
    for (line, cause) in [
        ("modles", "cannot read modles"),
        ("empty", "hold no model"),
        ("print0.txt", "NUL bytes"),
        ("models --shard 4/4", "from 0 to N - 1"),
        ("models -o ../a.png", "inside each asset's folder"),
        ("models -o a.tif", ".png, .exr or .npy"),
        ("models --save depth=d.png", "--depth-scale"),
        ("models --views orbit:2 -o a.png", "put {view} in its name"),
        ("models --seed 1", "--views"),
        ("models --fov 200", "field of view"),
        ("models --cameras none.json", "cannot read none.json"),
        ("models --contact-sheet a.jpg", "must end in .png"),
    ] {
        sandbox.run(&format!("batch {line} --out out")).fails_with(cause);
        assert!(!sandbox.path("out").exists(), "{line}");
    }
    sandbox.run("batch models --out out --device 4096").fails_with("not available");
    let mut hidden = sandbox.command("batch models --out out --backend cuda");
    Ran::from(hidden.env("CUDA_VISIBLE_DEVICES", "")).fails_with("not available");
}

fn only_the_bad_files_of_the_corpus_fail() -> Outcome {
    let (corpus, sandbox) = (test_data("corpus")?, Sandbox::new());
    let table = fs::read_to_string(corpus.join("expected.tsv"))?;
    let rows = || table.lines().skip(1).filter(|row| !row.starts_with("../"));
    let bad = rows().filter(|row| row.contains("MUST-REJECT"));
    let bad: Vec<_> = bad.map(|row| corpus.join(row.split('\t').next().unwrap())).collect();
    Ran::from(sandbox.command("batch --out out --size 32x32 --allow-incomplete").arg(&corpus))
        .exits(1);
    let input =
        |line: &serde_json::Value| std::path::PathBuf::from(line["input"].as_str().unwrap());
    let mut failed: Vec<_> = logged(&sandbox, "failed").iter().map(input).collect();
    failed.sort();
    assert_eq!(failed, bad);
    assert_eq!(folders(&sandbox, "out").len(), rows().count() - bad.len());
    Ok(())
}
