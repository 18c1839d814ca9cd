//! `hybrid` sets a triangle up once for all samples of a pixel. `tiled` draws a view for each
//! sample, so it is the reference.

use rastrum_core::{Output, Pipeline, Sampler, Settings, Shading, Size};
use rastrum_tests::cases::{FAMILIES, Family, Scale};
use rastrum_tests::{Case, Outcome, Processor, Suite, Target, ensure, for_seeds, must_match};

use crate::occlusion::count;

pub fn register(suite: &mut Suite) {
    suite.test_on(hybrid(), "every_family_equals_tiled", every_family_equals_tiled);
    suite.test_on(
        hybrid().filter(|it| !it.tiny_queues),
        "sanitizer::one_setup_serves_all",
        one_setup,
    );
}

fn hybrid() -> impl Iterator<Item = Target> {
    Target::every_variant()
        .filter(|it| it.processor != Processor::Cpu && it.pipeline == Pipeline::Hybrid)
}

/// A GPU draws all, and the emulated targets share them out.
fn families_of(target: Target) -> impl Iterator<Item = (&'static Family, u64)> {
    let owners = Vec::from_iter(hybrid().filter(|it| it.is_emulated()));
    let is_own = move |index| !target.is_emulated() || owners[index % owners.len()] == target;
    FAMILIES.iter().zip(0..).filter(move |&(_, index)| is_own(index as usize))
}

fn settings(case: &Case, target: Target, msaa: u32) -> Settings {
    let mut settings = case.settings(target);
    (settings.msaa, settings.shading, settings.sampler) = (msaa, Shading::Unlit, Sampler::Exact);
    (settings.outputs, settings.materials) = (vec![Output::Color], true);
    settings
}

fn every_family_equals_tiled(target: Target) -> Outcome {
    let (reference, scale) = match target.is_emulated() {
        true => (Target::EMULATED[0], Scale { size: Size::new(70, 45), triangles: 100, seeds: 1 }),
        false => (Target::GPU[0], Scale { seeds: 4, ..Scale::SMALL }),
    };
    families_of(target).try_for_each(|(family, index)| {
        let compared = for_seeds(scale.seeds, |seed, rng| {
            let mut case = family.case(seed, scale);
            // Each sample then tells which triangle it sees.
            for primitive in &mut case.scene_mut().primitives {
                let color = |_| [rng.f32(), rng.f32(), rng.f32(), 1.0];
                primitive.colors = primitive.positions.iter().map(color).collect();
            }
            let draw = |target: Target| -> Outcome<Vec<_>> {
                let mut backend = target.open(seed)?;
                backend.set_scene(case.scene.clone())?;
                backend.draw(&case.cameras, &settings(&case, target, 2 << ((seed + index) % 4)))?;
                (0..case.cameras.len()).map(|view| Ok(backend.read(Output::Color, view)?)).collect()
            };
            let (found, expected) = (draw(target)?, draw(reference)?);
            found
                .iter()
                .zip(&expected)
                .try_for_each(|(found, expected)| must_match(found, expected))
        });
        compared.map_err(|stop| stop.within(family.name))
    })
}

fn one_setup(target: Target) -> Outcome {
    let case = Family::named("medium_triangles").case(0, Scale::SMALL);
    let mut backend = target.open(0)?;
    backend.set_scene(case.scene.clone())?;
    let mut set_up =
        |msaa| count(&mut *backend, &case, &settings(&case, target, msaa), "triangles_set_up");
    let (once, eight) = (set_up(1)?, set_up(8)?);
    ensure!(once > 100 && eight < once * 5 / 4, "{eight} were set up for 8 samples, {once} for 1");
    Ok(())
}
