//! Blending, depth functions, write masks and stencil.

use fastrand::Rng;
use glam::DAffine3;
use rastrum_core::{
    Blend, BlendEquation, BlendFactor as Factor, BlendOperation, Compare, DrawState, Instance,
    Output, Scene, Size, Stencil, StencilFace, StencilOperation,
};
use rastrum_tests::{Canvas, Outcome, Suite, Target, for_seeds, meshes};

use super::{Pair, TARGETS, settings};

pub fn register(suite: &mut Suite) {
    suite.test_on(TARGETS, "random_states", random_states);
}

fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

fn comparison(rng: &mut Rng) -> Compare {
    use Compare::*;
    pick(rng, [Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always, Always])
}

fn equation(rng: &mut Rng) -> BlendEquation {
    use BlendOperation::*;
    let [source, destination] = [(); 2].map(|()| {
        pick(
            rng,
            [
                Factor::One,
                Factor::Source,
                Factor::OneMinusSource,
                Factor::SourceAlpha,
                Factor::OneMinusSourceAlpha,
                Factor::Destination,
                Factor::OneMinusDestination,
                Factor::DestinationAlpha,
                Factor::OneMinusDestinationAlpha,
                Factor::Constant,
                Factor::OneMinusConstant,
            ],
        )
    });
    BlendEquation {
        source,
        destination,
        operation: pick(rng, [Add, Subtract, ReverseSubtract, Min, Max]),
    }
}

fn stencil_face(rng: &mut Rng) -> StencilFace {
    use StencilOperation::*;
    let all =
        [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let [fail, depth_fail, pass] = [(); 3].map(|()| pick(rng, all));
    StencilFace { compare: comparison(rng), fail, depth_fail, pass }
}

fn state(rng: &mut Rng) -> DrawState {
    let mut blend = Blend::new(equation(rng), equation(rng));
    blend.constant = [(); 4].map(|()| rng.f32());
    let mut stencil = Stencil::new(Compare::Always, rng.u8(..3), StencilOperation::Keep);
    (stencil.front, stencil.back) = (stencil_face(rng), stencil_face(rng));
    (stencil.read_mask, stencil.write_mask) = (pick(rng, [255, 1]), pick(rng, [255, 3]));
    let mut state = DrawState::OPAQUE;
    state.blend = (rng.u8(..5) > 0).then_some(blend);
    state.stencil = rng.bool().then_some(stencil);
    state.color_write = [(); 4].map(|()| rng.u8(..6) > 0);
    (state.depth_compare, state.depth_write) = (comparison(rng), rng.bool());
    state
}

/// Corners and depths that f32 holds exactly leave only the states to differ.
fn random_states(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(32, 32));
    for_seeds(2, |seed, rng| {
        let mut scene = Scene::default();
        for index in 0..12 {
            let mut triangle = || {
                let corners = [(); 3].map(|()| [(); 2].map(|()| f64::from(rng.u8(..=128)) / 4.0));
                canvas.triangle(corners, rng.u8(1..5).into())
            };
            let mut primitive = meshes::soup([(); 4].map(|()| triangle()));
            primitive.colors = vec![[(); 4].map(|()| rng.f32()); primitive.positions.len()];
            let mut instance = Instance::new(index..index + 1, DAffine3::IDENTITY);
            instance.state = (index % 4 > 0).then(|| state(rng));
            scene.primitives.push(primitive);
            scene.instances.push(instance);
        }
        scene.materials.push(Default::default());
        scene.materials[0].alpha_mode = rastrum_core::AlphaMode::Blend;
        let mut settings = settings(canvas.size, &[Output::Albedo]);
        settings.background = [0.1, 0.2, 0.3, 0.5];
        settings.msaa = if seed % 2 == 0 { 1 } else { 4 };
        let mut pair = Pair::new(target, scene)?;
        pair.draw(&[canvas.camera], &settings)?;
        pair.must_agree(Output::Albedo, 0, 1e-4, 0)
    })
}
