//! A BOP scene: `scene_gt.json`, then `NEXT`, then `scene_camera.json`.
#![no_main]

use rastrum_core::Size;
use rastrum_fuzz::{check, folder, split, write};
use rastrum_scene::{BopScene, LoadOptions, bop_pose};

const MODEL: &[u8] = b"ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\n\
                       property float y\nproperty float z\nend_header\n1 2 3\n";

libfuzzer_sys::fuzz_target!(init: write("obj_000001.ply", MODEL), |bytes: &[u8]| {
    let (poses, cameras) = split(bytes, b"NEXT");
    write("scene_camera.json", cameras.get(4..).unwrap_or_default());
    let read = BopScene::read(&write("scene_gt.json", poses), Some(Size::new(8, 6)), Some(folder()));
    check(read.map(|bop| {
        // Only one `obj_id` has a model.
        let Ok(models) = bop.load_models(&LoadOptions::default()) else { return };
        bop.bounds(&models.scene);
        for (object, pose) in (0..bop.images.len()).flat_map(|image| bop.placed(image)) {
            assert!(object < models.scene.objects.len());
            drop(bop_pose(pose));
        }
    }));
});

rastrum_fuzz::mutate_numbers!();
