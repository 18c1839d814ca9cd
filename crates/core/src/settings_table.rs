//! The table of settings.

/// Hands the table to the macro `$reader`. `Settings`, `SceneLighting`, a scene file's `[lighting]`,
/// Python's keywords, a batch's hashes and the viewer's copied command are all made from it. A scene
/// may ask for the settings in `of_scene`. Add a line at the end of its part, with these words:
///
/// 1. Which options of the command set it: `look`, `lighting` or `sampling`. The command does not compile until
///    those have a field of its name. A `custom` one has an option of another form.
/// 2. How users give it: as a `word` that its type parses, a `number`, any other plain `value`, or
///    in a `custom` way.
/// 3. `uniform` if a back end reads it afresh in each frame, or else `shape`.
/// 4. `neutral(VALUE)`: the value, as `Debug` prints it, at which it changes no picture. A batch's hashes
///    leave that out, so that older batches stay finished. The first settings are always `hashed`.
///
/// Braces may follow, with the `key` that a scene file has in place of its name, and the range that
/// it must be `within`.
#[doc(hidden)]
#[macro_export]
macro_rules! settings_table {
    ($reader:path $(, $argument:ident)?) => {
        $reader! {
            $([$argument])?
            general {
                /// The size of every view.
                size: Size = Size::new(1280, 720), custom custom shape hashed;
                /// The images to produce.
                outputs: Vec<Output> = vec![Output::Color], custom custom shape hashed;
                /// Which faces are dropped.
                cull: Cull = Cull::Auto, look word shape hashed;
                /// How the CUDA back end draws. Other back ends ignore it.
                pipeline: Pipeline = Pipeline::Hybrid, look word shape hashed;
                /// When false, everything is drawn opaque in one plain material.
                materials: bool = true, custom value shape hashed;
                /// The colour where nothing is drawn: linear RGBA, premultiplied by alpha.
                background: [f32; 4] = [0.0; 4], custom value uniform hashed;
                /// How surfaces get their colour.
                shading: Shading = Shading::Pbr, look word shape hashed;
                /// Which lights shine.
                lights: Lights = Lights::Auto, look word uniform hashed;
                /// How bright lit surfaces are drawn.
                exposure: Exposure = Exposure::Auto, look word uniform hashed;
                /// The light from far away. `None` is the built-in sky.
                environment: Option<Environment> = None, custom custom uniform neutral(None);
            }
            of_scene {
                /// What the environment or the sky is multiplied by: 0 or more.
                environment_strength: f32 = 1.0, lighting number uniform neutral(1.0) {
                    within(0.0..=f32::MAX, "the environment's strength", "finite, and 0 or more"),
                };
                /// Turns the environment about `up`, in degrees, counter-clockwise as seen from above.
                environment_turn: f32 = 0.0, lighting number uniform neutral(0.0) {
                    within(f32::MIN..=f32::MAX, "the environment's turn", "finite"),
                };
                /// Whether the environment shows where nothing is drawn, in place of `background`.
                environment_background: bool = false, custom value shape neutral(false);
                /// Whether there are shadows and bounced light.
                lighting: Lighting = Lighting::Direct, lighting word shape neutral(Direct) {
                    key("mode"),
                };
                /// How finely those are worked out, from 1 to 16. Time grows about in proportion.
                light_quality: u32 = 4, lighting number shape neutral(4) {
                    key("quality"), within(1..=16, "the light quality", "from 1 to 16"),
                };
                /// Adds a plane under the scene that shows only shadows. `lighting` must not be direct.
                ground: bool = false, custom value shape neutral(false);
            }
            general {
                /// The world's up direction, which the sky and the studio lights follow. The default is +y.
                up: DVec3 = DVec3::Y, custom custom uniform hashed;
                /// Applied to lit colour, before blending. Unlit surfaces and the background never get it.
                tonemap: Tonemap = Tonemap::None, look word uniform hashed;
                /// How the CUDA back end filters textures. Other back ends ignore it.
                sampler: Sampler = Sampler::Hardware, sampling word shape hashed;
                /// The axes of the `normal` output.
                normal_space: NormalSpace = NormalSpace::World, look word uniform hashed;
                /// Samples in a pixel of the colour, `coverage` and `overdraw` outputs: 1, 2, 4, 8 or 16.
                msaa: u32 = 1, sampling number shape hashed;
                /// The colour outputs are drawn this many times as wide and high, and filtered down.
                ssaa: u32 = 1, sampling number shape hashed;
                /// How they are filtered down.
                filter: PixelFilter = PixelFilter::Box, sampling word shape hashed;
                /// The order in which blended materials are blended.
                transparency: Transparency = Transparency::Exact, look word shape hashed;
                /// Makes every material a blended one with this alpha, from 0 to 1.
                opacity: Option<f32> = None, custom value shape hashed;
                /// How the CUDA back end orders writes to one pixel. Other back ends ignore it.
                write_order: WriteOrder = WriteOrder::Owner, sampling word shape hashed;
                /// The side of a point in pixels.
                point_size: f32 = 1.0, look number shape hashed;
                /// The width of lines and of the wireframe in pixels.
                line_width: f32 = 1.0, look number shape hashed;
                /// Paints the triangles' edges in this linear RGB, in the `color` output.
                wireframe: Option<[f32; 3]> = None, custom value shape hashed;
                /// Whether a triangle covers every pixel that it overlaps, however little.
                conservative: bool = false, custom value shape hashed;
                /// Your own CUDA code, in place of `shading`. Only the CUDA back end runs it.
                shader: Option<Shader> = None, custom custom shape hashed;
                /// Set for the frames that shadows are made of.
                #[doc(hidden)]
                caster_cutoff: Option<CasterCutoff> = None, custom custom shape neutral(None);
                /// Replaced stages and tile sizes. Any release may change what it holds.
                experiment: Experiment = Experiment::default(), custom custom shape hashed;
            }
        }
    };
}

/// Calls `$visit!(part name option form neutral)` for each line of the table. `neutral` is in
/// parentheses, which are empty for a setting that is always hashed.
#[doc(hidden)]
#[macro_export]
macro_rules! each_setting {
    ($visit:ident) => {
        $crate::settings_table!($crate::each_setting, $visit)
    };
    ([$visit:ident] $($part:ident {$(
        $(#[$doc:meta])* $name:ident: $type:ty = $default:expr,
        $option:ident $form:ident $role:ident $(hashed)? $(neutral($neutral:expr))? $({$($more:tt)*})?;
    )+})+) => {
        $($($visit!($part $name $option $form ($($neutral)?));)+)+
    };
}

/// Hands `$reader` the lines of `of_scene`, each as `name: Type, form key?;`.
#[doc(hidden)]
#[macro_export]
macro_rules! scene_settings {
    ($reader:ident) => {
        $crate::settings_table!($crate::scene_settings, $reader);
    };
    ([$reader:ident] general $before:tt of_scene {$(
        $(#[$doc:meta])* $name:ident: $type:ty = $default:expr,
        $option:ident $form:ident $role:ident neutral $neutral:tt
        $({$(key($key:tt),)? $(within $range:tt,)?})?;
    )+} general $after:tt) => {
        $reader! { $($name: $type, $form $($($key)?)?;)+ }
    };
}
