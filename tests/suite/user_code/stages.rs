//! Replaced stages, other tile sizes, and the check of their contracts.

use std::sync::Arc;

use rastrum_core::{Error, Experiment, Output, Size, SourceFile, Stage, Topology, Transparency};
use rastrum_tests::cases::{Family, Scale};
use rastrum_tests::{Canvas, Outcome, Painted, Suite, Target, View, ensure, meshes};

use super::{example, test_on};

const PLAIN_BIN: (&str, &str) = example!("stages/plain_bin.cu");
const PLAIN_FINE: (&str, &str) = example!("stages/plain_fine.cu");
const COARSE: &str = include_str!("../../../kernels/tiled/tiled_coarse.cu");
const CULL: &str = include_str!("../../../kernels/hybrid/hybrid_cull.cu");
const SETUP: &str = include_str!("../../../kernels/tiled/tiled_setup.cu");
const REGIONS: &str = include_str!("../../../kernels/hybrid/hybrid_regions.cu");

/// A stage, a change to its text, and what the check must then say.
const BREAKS: [(&str, Stage, &str, [&str; 2], &str); 8] = [
    (
        "miscounted",
        Stage::Bin,
        PLAIN_BIN.1,
        ["u64(count))", "u64(i64(count) - 9))"],
        "the bin stage broke its contract: counters.bin_entries is",
    ),
    (
        "lost",
        Stage::Bin,
        PLAIN_BIN.1,
        [" visit(index);", " if (params.triangles[index].origin.id < 3) visit(index);"],
        "bin stage broke its contract: triangle 3 is lost from bin (0, 0) of view 0",
    ),
    (
        "reversed",
        Stage::Bin,
        PLAIN_BIN.1,
        ["[next++]", "[next + --count]"],
        "triangle 1 is out of order in bin (0, 0) of view 0: it follows 2",
    ),
    (
        "unwritten",
        Stage::Bin,
        PLAIN_BIN.1,
        ["block.run_of(cell) =", "if (!cell) block.run_of(cell) ="],
        "a run of bin (1, 0) of view 0 was never written",
    ),
    (
        "shifted",
        Stage::Coarse,
        COARSE,
        ["BIN_LISTS + tile]", "BIN_LISTS + (tile ^ 1)]"],
        "the coarse stage broke its contract: triangle 1 is",
    ),
    (
        "skipped",
        Stage::Fine,
        PLAIN_FINE.1,
        ["place = 0;", "place = 1;"],
        "the fine stage broke its contract: in view 0, triangle 1 is out of order at pixel (0, 0)",
    ),
    (
        "half_done",
        Stage::Fine,
        PLAIN_FINE.1,
        ["pixel += 32", "pixel += 64"],
        "pixel (0, 4) was never written",
    ),
    (
        "unstored",
        Stage::Regions,
        REGIONS,
        ["if (drawn) pixels.store(frame);", ""],
        "the regions stage broke its contract: in view 0, triangle 1 is lost at pixel (0, 0)",
    ),
];

pub fn register(suite: &mut Suite) {
    let [tiled, hybrid] = [0, 1].map(|index| [Target::EMULATED[index], Target::GPU[index]]);
    let tiny = tiled.map(|target| Target { tiny_queues: true, ..target });
    test_on(suite, tiled.into_iter().chain(tiny), "the_plain_stages_pass", |target| {
        let mut experiment = Experiment::default();
        for (stage, (name, text)) in [(Stage::Bin, PLAIN_BIN), (Stage::Fine, PLAIN_FINE)] {
            experiment.stages.insert(stage, SourceFile::new(name, text)?);
        }
        conforms(target, experiment)
    });
    for (tile, bin) in [(8, 16), (8, 256), (16, 64), (32, 256)] {
        // Each pair costs the emulator several compilations.
        let targets = tiled.into_iter().filter(|target| tile == 16 || !target.is_emulated());
        test_on(suite, targets, &format!("tile_{tile}_bin_{bin}"), move |target| {
            let mut experiment = Experiment::default();
            (experiment.tile_size, experiment.bin_size) = (tile, bin);
            conforms(target, experiment.clone())?;
            blends(target, experiment)
        });
    }
    for pixels in [0, 4, 4096] {
        let targets = hybrid.into_iter().chain([Target::INDEXED[1]]);
        let targets = targets.filter(|target| pixels == 0 || !target.is_emulated());
        test_on(suite, targets, &format!("small_triangle_{pixels}"), move |target| {
            let mut experiment = Experiment::default();
            experiment.small_triangle = pixels;
            conforms(target, experiment)
        });
    }
    test_on(suite, hybrid, "a_cull_stage_names_clusters_by_number", |target| {
        ensure!(CULL.contains("{box.address,"), "the stage has changed");
        let (mut experiment, text) =
            (Experiment::default(), CULL.replace("{box.address,", "{cluster,"));
        experiment.stages.insert(Stage::Cull, SourceFile::new("cull.cu", &text)?);
        conforms(target, experiment)
    });
    test_on(suite, tiled, "a_setup_stage_finds_a_clouds_indices", a_cloud_has_indices);
    test_on(suite, hybrid, "a_stage_that_never_ran_does_not_pass", |target| {
        is_caught(target, Stage::Bin, "not even C++", "the bin stage cannot be checked")
    });
    for (name, stage, text, [old, new], message) in BREAKS {
        let targets = if stage == Stage::Regions { hybrid } else { tiled };
        test_on(suite, targets, &format!("the_check_catches::{name}"), move |target| {
            ensure!(text.contains(old), "the stage no longer holds {old:?}");
            is_caught(target, stage, &text.replace(old, new), message)
        });
    }
}

/// Random frames pass the check, and are what the oracle draws.
fn conforms(target: Target, mut experiment: Experiment) -> Outcome {
    experiment.check = true;
    for family in ["mixed_triangles", "near_plane", "edges_through_samples", "view_batch"] {
        let case = Family::named(family).case(1, Scale::of(target));
        let (mut backend, mut settings) = (target.open(1)?, case.settings(target));
        settings.experiment = experiment.clone();
        backend.set_scene(case.scene.clone())?;
        let views = View::draw(&mut *backend, &case.cameras, &settings)?;
        case.check(&views).map_err(|stop| stop.within(family))?;
    }
    Ok(())
}

/// Five triangles in one plane, each larger than the last.
fn fan(target: Target, blended: bool) -> Painted {
    let canvas = Canvas::flat(Size::new(150, 70));
    let mut frame = Painted::new(target, &canvas);
    let triangle = |side: f64| canvas.triangle([[0.0, 0.0], [side, 0.0], [0.0, side]], 4.0);
    let colored = |side: f64| (triangle(side), [side as f32, 0.0, 0.0, 0.5]);
    frame.add([37.0, 50.0, 90.0, 120.0, 200.0].map(colored), blended, None);
    frame
}

fn blends(target: Target, experiment: Experiment) -> Outcome {
    let mut frame = fan(target, true);
    (frame.settings.experiment, frame.settings.msaa) = (experiment, 4);
    frame.settings.outputs.push(Output::Overdraw);
    Transparency::ALL.iter().try_for_each(|&transparency| {
        frame.settings.transparency = transparency;
        frame.check(&mut *target.open(0)?).map(drop)
    })
}

fn is_caught(target: Target, stage: Stage, text: &str, message: &str) -> Outcome {
    let (Painted { scene, camera, mut settings }, mut backend) =
        (fan(target, false), target.open(0)?);
    settings.experiment.stages.insert(stage, SourceFile::new("broken.cu", text)?);
    settings.experiment.check = true;
    backend.set_scene(Arc::new(scene))?;
    match backend.draw(&[camera], &settings) {
        Err(Error::Contract(fault)) if fault.contains(message) => Ok(()),
        other => Err(format!("it gave {other:?}").into()),
    }
}

/// The built-in stages do without the indices of a cloud that only count its points.
fn a_cloud_has_indices(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(24, 16));
    let corners = [[2.5, 2.5], [20.5, 3.5], [9.5, 12.5]];
    let mut cloud = meshes::soup([canvas.triangle(corners, 1.0)]);
    cloud.topology = Topology::Points;
    let (case, mut backend) = (canvas.case(cloud), target.open(0)?);
    let expected = case.draw(&mut *backend, target)?;
    ensure!(expected[0].visible_ids().len() == 3, "the points are out of view");
    ensure!(SETUP.contains("index_at("), "the stage has changed");
    let plain = "#include \"include/indices.cuh\"\n\
        #define index_at(meshes, first, place) (meshes).indices[(first) + (place)]\n";
    let mut settings = case.settings(target);
    let stage = SourceFile::new("setup.cu", &format!("{plain}{SETUP}"))?;
    settings.experiment.stages.insert(Stage::Setup, stage);
    View::draw(&mut *backend, &case.cameras, &settings)?[0].must_equal(&expected[0])
}
