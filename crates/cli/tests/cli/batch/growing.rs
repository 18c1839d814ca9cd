//! An asset keeps its folder, and no other takes it, however a dataset's inputs come and go.

use std::fs;

use rastrum_tests::Suite;

use super::{SMALL, counts, files, folders, keeps_images, model};
use crate::sandbox::{Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        chunks_that_are_deleted_keep_their_views,
        chunks_that_differ_only_in_a_texture_keep_their_views,
        a_growing_list_keeps_its_folders,
        a_dataset_may_move_and_grow_at_once,
        a_folder_may_be_renamed,
    );
}

fn resume(sandbox: &Sandbox, input: &str) -> [u64; 3] {
    let line = format!("batch {input} --out out --resume --json --seed 1 {SMALL}");
    counts(sandbox.run(&line).exits(0))
}

fn chunks_that_are_deleted_keep_their_views() {
    let sandbox = Sandbox::new();
    sandbox.write("out/notes.txt", "");
    for (number, chunk) in ["c1", "c2", "x/c2", "y/c2"].into_iter().enumerate() {
        let before = files(&sandbox, "out");
        sandbox.write(format!("{chunk}/model.obj"), model(number));
        assert_eq!([resume(&sandbox, chunk), resume(&sandbox, chunk)], [[1, 0, 0], [0, 1, 0]]);
        fs::remove_dir_all(sandbox.path(chunk)).unwrap();
        assert!(keeps_images(&before, &files(&sandbox, "out")));
        assert_eq!(folders(&sandbox, "out").len(), number + 1);
    }
    assert_eq!(folders(&sandbox, "out")[..2], ["c2_model_obj", "model"]);
    // A chunk that is fetched again, to anywhere, is known by its content.
    sandbox.write("again/model.obj", model(2));
    assert_eq!(resume(&sandbox, "again"), [0, 1, 0]);
}

fn chunks_that_differ_only_in_a_texture_keep_their_views() {
    let sandbox = Sandbox::new();
    sandbox.write_textured("c1");
    resume(&sandbox, "c1");
    fs::rename(sandbox.path("c1"), sandbox.path("c2")).unwrap();
    fs::copy(sandbox.path("out/m/color_000.png"), sandbox.path("c2/m.png")).unwrap();
    assert_eq!(resume(&sandbox, "c2"), [1, 0, 0]);
    assert_eq!(folders(&sandbox, "out"), ["c2_m_obj", "m"]);
}

/// Three assets of one name, of which two are alike, and a list of them.
fn with_list(root: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let names = [1, 2, 3].map(|number| format!("cat1/{number}/model.obj"));
    for (name, number) in names.iter().zip([1, 2, 2]) {
        sandbox.write(format!("{root}/{name}"), model(number));
    }
    sandbox.write(format!("{root}/all.txt"), names.join("\n"));
    sandbox.write(format!("{root}/cat2/9/model.obj"), model(9));
    (sandbox, names.join("\n") + "\ncat2/9/model.obj")
}

fn a_growing_list_keeps_its_folders() {
    let (sandbox, longer) = with_list(".");
    assert_eq!(resume(&sandbox, "all.txt"), [3, 0, 0]);
    sandbox.write("all.txt", longer);
    assert_eq!(resume(&sandbox, "all.txt"), [1, 3, 0]);
    let expected = ["1_model_obj", "2_model_obj", "3_model_obj", "cat2_9_model_obj"];
    assert_eq!(folders(&sandbox, "out"), expected);
    // So does a shorter one, an edited asset, and one that is reached by a link.
    sandbox.write("cat1/2/model.obj", model(5));
    std::os::unix::fs::symlink("cat1/2", sandbox.path("link")).unwrap();
    assert_eq!([resume(&sandbox, "link"), resume(&sandbox, "cat1/2")], [[1, 0, 0], [0, 1, 0]]);
    assert_eq!(folders(&sandbox, "out"), expected);
}

fn a_dataset_may_move_and_grow_at_once() {
    let (sandbox, longer) = with_list("here");
    resume(&sandbox, "here/all.txt");
    fs::rename(sandbox.path("here"), sandbox.path("there")).unwrap();
    sandbox.write("there/all.txt", longer);
    let [first, second] =
        [0, 1].map(|it| resume(&sandbox, &format!("there/all.txt --shard {it}/2")));
    assert_eq!([first[0] + second[0], first[1] + second[1]], [1, 3]);
    assert_eq!(folders(&sandbox, "out").len(), 4);
}

fn a_folder_may_be_renamed() {
    let sandbox = Sandbox::new();
    sandbox.write("m.obj", model(0));
    resume(&sandbox, "m.obj");
    fs::rename(sandbox.path("out/m"), sandbox.path("out/mine")).unwrap();
    let before = files(&sandbox, "out");
    assert_eq!(resume(&sandbox, "m.obj --save depth={view}.npy"), [1, 0, 0]);
    assert!(folders(&sandbox, "out") == ["mine"] && keeps_images(&before, &files(&sandbox, "out")));
}
