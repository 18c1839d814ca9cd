//! The benchmark's workloads: the same on the GPU and the CPU, the same every frame, and close to
//! what an H100's fixed-function rasterizer drew.

use std::fs::File;
use std::io::BufReader;

use rastrum_core::rules::MAX_SPAN_IDS;
use rastrum_core::{Backend, Cull, Output, Pipeline, Settings};
use rastrum_tests::{Case, Outcome, Suite, Target, View, ensure, test_data};
use rastrum_workloads::{SceneCache, Workload, Workloads};

/// How far view 0 may be from the hardware's, which leaves the rounding of depth open.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub workload: &'static str,
    /// Pixels with another id. Sibenik has coincident faces, so its ids are not compared.
    ids: Option<usize>,
    /// Pixels that only one of the two covers.
    coverage: usize,
}

pub const ALLOWANCES: [Allowance; 9] = [
    Allowance { workload: "sponza", ids: Some(100), coverage: 2 },
    Allowance { workload: "sibenik", ids: None, coverage: 2 },
    Allowance { workload: "bunny", ids: Some(100), coverage: 2 },
    Allowance { workload: "dragon", ids: Some(100), coverage: 2 },
    Allowance { workload: "dragons-16", ids: Some(100), coverage: 2 },
    Allowance { workload: "dragons-1024", ids: Some(600), coverage: 10 },
    Allowance { workload: "layers", ids: Some(10), coverage: 2 },
    Allowance { workload: "bunny-views", ids: Some(10), coverage: 2 },
    Allowance { workload: "sponza-views", ids: Some(5), coverage: 2 },
];

impl Allowance {
    /// Fails if `ours` is further from the hardware's ids, `theirs`, than this allows.
    pub fn check(&self, ours: &[u32], theirs: &[u32]) -> Outcome {
        ensure!(ours.len() == theirs.len(), "the images differ in size");
        ensure!(ours.iter().any(|&id| id != 0), "nothing is visible");
        let differing = || ours.iter().zip(theirs).filter(|(ours, theirs)| ours != theirs);
        let ids = differing().count();
        let coverage = differing().filter(|&(&ours, &theirs)| ours == 0 || theirs == 0).count();
        ensure!(
            self.ids.is_none_or(|most| ids <= most) && coverage <= self.coverage,
            "{ids} pixels differ from the hardware's in id, and {coverage} in being covered"
        );
        Ok(())
    }
}

pub fn register(suite: &mut Suite) {
    for workload in Workloads::builtin().iter().cloned() {
        suite.test(&format!("every_view::{}::gpu", workload.name), move || every_view(&workload));
    }
    // Its 892 million triangles are left to the machines that run `every_view`.
    for Allowance { workload, .. } in ALLOWANCES.iter().filter(|it| it.workload != "dragons-1024") {
        suite.test(&format!("near_hardware::{workload}::cpu"), || cpu_is_near_hardware(workload));
    }
    for name in ["sponza", "dragons-16"] {
        suite.test_on(Target::GPU, &format!("every_frame::{name}"), move |target| {
            frames_are_identical(target, name)
        });
    }
    for name in ["bunny-views", "sponza-views"] {
        suite.test_on(Target::EMULATED, &format!("first_view::{name}"), move |target| {
            first_view_equals_oracle(target, name)
        });
    }
}

fn load(workload: &Workload) -> Outcome<Case> {
    let folder = match workload.mesh_file() {
        Some(_) => test_data("bench/scenes")?,
        None => Default::default(),
    };
    let scene = SceneCache::new(folder).scene(workload)?;
    Ok(Case { scene, cameras: workload.cameras()?, size: workload.size(), cull: Cull::Back })
}

fn load_first_view(name: &str) -> Outcome<Case> {
    let mut case = load(Workloads::builtin().get(name)?)?;
    case.cameras.truncate(1);
    Ok(case)
}

fn settings(case: &Case, target: Target) -> Settings {
    let mut settings = case.settings(target);
    settings.materials = false;
    settings
}

fn draw(case: &Case, backend: &mut dyn Backend, target: Target) -> Outcome<Vec<View>> {
    backend.set_scene(case.scene.clone())?;
    View::draw(backend, &case.cameras, &settings(case, target))
}

fn every_view(workload: &Workload) -> Outcome {
    let mut gpu = Target::GPU[0].open(0)?;
    let case = load(workload)?;
    if case.scene.triangle_count() > MAX_SPAN_IDS.into() {
        return wide_view(&case, &mut *gpu);
    }
    let expected = draw(&case, &mut *Target::CPU.open(0)?, Target::CPU)?;
    ensure!(expected[0].ids.iter().any(|&id| id != 0), "nothing is visible");
    gpu.set_scene(case.scene.clone())?;
    for target in Target::GPU {
        // The first frame may be redone with larger queues. The second is what is timed.
        for frame in ["first", "second"] {
            let views = View::draw(&mut *gpu, &case.cameras, &settings(&case, target))?;
            for (index, (view, expected)) in views.iter().zip(&expected).enumerate() {
                let place = format!("{target}, {frame} frame, view {index}");
                view.must_equal(expected).map_err(|stop| stop.within(place))?;
            }
        }
    }
    must_be_near_hardware(&expected[0], &workload.name)
}

/// The same for one view whose ids take 64 bits.
fn wide_view(case: &Case, gpu: &mut dyn Backend) -> Outcome {
    let draw = |backend: &mut dyn Backend, target| -> Outcome<_> {
        backend.set_scene(case.scene.clone())?;
        backend.draw(&case.cameras, &settings(case, target))?;
        Ok([backend.read(Output::Triangle, 0)?, backend.read(Output::RawDepth, 0)?])
    };
    let expected = draw(&mut *Target::CPU.open(0)?, Target::CPU)?;
    let highest = expected[0].as_u64().and_then(|ids| ids.iter().copied().max());
    ensure!(highest > Some(MAX_SPAN_IDS.into()), "no wide id is visible");
    for target in Target::GPU {
        ensure!(draw(gpu, target)? == expected, "{target} differs from the CPU");
    }
    Ok(())
}

fn cpu_is_near_hardware(name: &str) -> Outcome {
    let views = draw(&load_first_view(name)?, &mut *Target::CPU.open(0)?, Target::CPU)?;
    must_be_near_hardware(&views[0], name)
}

/// Checks the workload `name` against its allowance, if it has one.
fn must_be_near_hardware(view: &View, name: &str) -> Outcome {
    let Some(allowed) = ALLOWANCES.iter().find(|it| it.workload == name) else { return Ok(()) };
    let file = File::open(test_data(format!("bench/hardware/{name}.png"))?)?;
    let mut bytes = vec![0; 4 * view.ids.len()];
    let frame = png::Decoder::new(BufReader::new(file)).read_info()?.next_frame(&mut bytes)?;
    assert_eq!((frame.width, frame.buffer_size()), (view.size.width, bytes.len()));
    let theirs: Vec<u32> = bytes.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id)).collect();
    allowed.check(&view.ids, &theirs)
}

fn frames_are_identical(target: Target, name: &str) -> Outcome {
    let mut backend = target.open(0)?;
    let case = load_first_view(name)?;
    let first = draw(&case, &mut *backend, target)?.remove(0);
    ensure!(first.ids.iter().any(|&id| id != 0), "nothing is visible");
    // Reading back takes most of the time, and only `hybrid` draws in no fixed order.
    let frames = if target.pipeline == Pipeline::Hybrid { 1000 } else { 200 };
    for frame in 1..frames {
        let stats = backend.draw(&case.cameras, &settings(&case, target))?;
        ensure!(stats.allocations == 0, "frame {frame} made {} allocations", stats.allocations);
        let view = View::read(&mut *backend, 0)?;
        view.must_equal(&first).map_err(|stop| stop.within(format_args!("frame {frame}")))?;
    }
    Ok(())
}

fn first_view_equals_oracle(target: Target, name: &str) -> Outcome {
    let case = load_first_view(name)?;
    case.check(&draw(&case, &mut *target.open(0)?, target)?)
}
