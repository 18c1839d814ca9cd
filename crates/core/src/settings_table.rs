//! The table of settings.

/// Hands the table to the macro `$reader`. The struct, its defaults, the command's options, Python's
/// keywords and the viewer's copied command are all made from it. A line ends in three words:
///
/// 1. Which options of the command set it: `look`, `lighting` or `sampling`. The command does not compile until
///    those have a field of its name. A `custom` one has an option of another form.
/// 2. How users give it: as a `word` that its type parses, a `number`, any other plain `value`, or
///    in a `custom` way.
/// 3. `uniform` if a back end reads it afresh in each frame, or else `shape`.
#[doc(hidden)]
#[macro_export]
macro_rules! settings_table {
    ($reader:ident) => {
        $reader! {
            /// The size of every view.
            size: Size = Size::new(1280, 720), custom custom shape;
            /// The images to produce.
            outputs: Vec<Output> = vec![Output::Color], custom custom shape;
            /// Which faces are dropped.
            cull: Cull = Cull::Auto, look word shape;
            /// How the CUDA back end draws. Other back ends ignore it.
            pipeline: Pipeline = Pipeline::Hybrid, look word shape;
            /// When false, everything is drawn opaque in one plain material.
            materials: bool = true, custom value shape;
            /// The colour where nothing is drawn: linear RGBA, premultiplied by alpha.
            background: [f32; 4] = [0.0; 4], custom value uniform;
            /// How surfaces get their colour.
            shading: Shading = Shading::Pbr, look word shape;
            /// Which lights shine.
            lights: Lights = Lights::Auto, look word uniform;
            /// How bright lit surfaces are drawn.
            exposure: Exposure = Exposure::Auto, look word uniform;
            /// The light from far away. `None` is the built-in sky.
            environment: Option<Environment> = None, custom custom uniform;
            /// What the environment or the sky is multiplied by: 0 or more.
            environment_strength: f32 = 1.0, lighting number uniform;
            /// Turns the environment about `up`, in degrees, counter-clockwise as seen from above.
            environment_turn: f32 = 0.0, lighting number uniform;
            /// Whether the environment shows where nothing is drawn, in place of `background`.
            environment_background: bool = false, custom value shape;
            /// Whether there are shadows and bounced light.
            lighting: Lighting = Lighting::Direct, lighting word shape;
            /// How finely those are worked out, from 1 to 16. Time grows about in proportion.
            light_quality: u32 = 4, lighting number shape;
            /// Adds a plane under the scene that shows only shadows. `lighting` must not be direct.
            ground: bool = false, custom value shape;
            /// The world's up direction, which the sky and the studio lights follow. The default is +y.
            up: DVec3 = DVec3::Y, custom custom uniform;
            /// Applied to lit colour, before blending. Unlit surfaces and the background never get it.
            tonemap: Tonemap = Tonemap::None, look word uniform;
            /// How the CUDA back end filters textures. Other back ends ignore it.
            sampler: Sampler = Sampler::Hardware, sampling word shape;
            /// The axes of the `normal` output.
            normal_space: NormalSpace = NormalSpace::World, look word uniform;
            /// Samples in a pixel of the colour, `coverage` and `overdraw` outputs: 1, 2, 4, 8 or 16.
            msaa: u32 = 1, sampling number shape;
            /// The colour outputs are drawn this many times as wide and high, and filtered down.
            ssaa: u32 = 1, sampling number shape;
            /// How they are filtered down.
            filter: PixelFilter = PixelFilter::Box, sampling word shape;
            /// The order in which blended materials are blended.
            transparency: Transparency = Transparency::Exact, look word shape;
            /// Makes every material a blended one with this alpha, from 0 to 1.
            opacity: Option<f32> = None, custom value shape;
            /// How the CUDA back end orders writes to one pixel. Other back ends ignore it.
            write_order: WriteOrder = WriteOrder::Owner, sampling word shape;
            /// The side of a point in pixels.
            point_size: f32 = 1.0, look number shape;
            /// The width of lines and of the wireframe in pixels.
            line_width: f32 = 1.0, look number shape;
            /// Paints the triangles' edges in this linear RGB, in the `color` output.
            wireframe: Option<[f32; 3]> = None, custom value shape;
            /// Whether a triangle covers every pixel that it overlaps, however little.
            conservative: bool = false, custom value shape;
            /// Your own CUDA code, in place of `shading`. Only the CUDA back end runs it.
            shader: Option<Shader> = None, custom custom shape;
            /// Set for the frames that shadows are made of. What stops less of the light is absent.
            #[doc(hidden)]
            caster_cutoff: Option<f32> = None, custom custom shape;
            /// Replaced stages and tile sizes. Any release may change what it holds.
            experiment: Experiment = Experiment::default(), custom custom shape;
        }
    };
}
