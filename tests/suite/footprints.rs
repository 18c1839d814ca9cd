//! Which pixels points, lines, wireframes, conservative triangles and supersampling touch.

use glam::{DVec2, Vec3, Vec4};
use rastrum_core::{Backend, Image, Output, PixelFilter, Size, Supersampler, Topology};
use rastrum_tests::cases::{hostile_triangle, scattered};
use rastrum_tests::{Canvas, Dice, Outcome, Painted, Suite, Target, ensure, for_seeds, must_match};

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "a_point_is_a_square", points);
    suite.test_on(Target::all(), "a_line_has_a_pixel_in_each_column", lines);
    suite.test_on(Target::all(), "a_line_through_the_near_plane_is_cut", cut_line);
    suite.test_on(Target::all(), "a_wireframe_lines_the_edges", wireframe);
    suite.test_on(Target::all(), "conservative_triangles_cover_what_they_touch", conservative);
    suite.test_on(Target::all(), "supersampling_leaves_no_dark_fringe", supersampling);
    suite.test_on(Target::cuda(), "points_and_lines_are_the_cpus", same_as_cpu);
}

/// Opaque white elements, with their corners listed one after another.
fn elements(target: Target, canvas: &Canvas, topology: Topology, corners: &[Vec3]) -> Painted {
    let mut frame = Painted::new(target, canvas);
    frame.add([], false, None);
    let primitive = &mut frame.scene.primitives[0];
    (primitive.topology, primitive.positions) = (topology, corners.to_vec());
    primitive.indices = (0..corners.len() as u32).collect();
    frame.settings.outputs = vec![Output::Triangle];
    frame
}

fn flat(target: Target, size: Size, topology: Topology, pixels: &[[f64; 2]]) -> Painted {
    let canvas = Canvas::flat(size);
    let corners: Vec<_> = pixels.iter().map(|&pixel| canvas.point(pixel.into(), 1.0)).collect();
    elements(target, &canvas, topology, &corners)
}

/// Fails unless the first value of each pixel is the digit in `rows`, or 0 for a dot.
fn must_show(image: &Image, rows: &[&str]) -> Outcome {
    let floats = image.as_f32().into_iter().flatten().map(|&value| value as u32);
    let values = floats.chain(image.as_u32().into_iter().flatten().copied());
    let digits: Vec<String> = (values.step_by(image.channels() as usize))
        .map(|value| if value == 0 { ".".into() } else { value.to_string() })
        .collect();
    let found: Vec<_> =
        digits.chunks(image.size().width as usize).map(|row| row.concat()).collect();
    ensure!(found == rows, "the image is\n{}", found.join("\n"));
    Ok(())
}

fn points(target: Target) -> Outcome {
    let mut backend = target.open(0)?;
    let places = [[1.9, 1.1], [5.0, 2.0], [-0.6, 3.5]];
    let mut frame = flat(target, Size::new(8, 4), Topology::Points, &places);
    must_show(&frame.draw(&mut *backend)?[0], &["........", ".1..2...", "........", "........"])?;
    frame.settings.point_size = 3.0;
    must_show(&frame.draw(&mut *backend)?[0], &["111222..", "111222..", "111222..", "3......."])
}

fn lines(target: Target) -> Outcome {
    let mut backend = target.open(0)?;
    let strip = [[0.0, 0.2], [4.0, 2.2], [4.0, 2.2], [7.0, 0.7], [8.5, 4.0], [8.5, -1e6]];
    let mut frame = flat(target, Size::new(10, 4), Topology::Lines, &strip);
    frame.settings.outputs.push(Output::Overdraw);
    let images = frame.draw(&mut *backend)?;
    must_show(&images[0], &["11....2.3.", "..1122..3.", "........3.", "........3."])?;
    must_show(&images[1], &["11....1.1.", "..1111..1.", "........1.", "........1."])?;
    frame.settings.line_width = 2.0;
    let wide = ["111..2233.", ".11122233.", "...12..33.", ".......33."];
    must_show(&frame.draw(&mut *backend)?[0], &wide)
}

fn cut_line(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(8, 1));
    let ends = [canvas.point(DVec2::new(0.0, 0.5), -3.0), canvas.point(DVec2::new(8.0, 0.5), 5.0)];
    let frame = elements(target, &canvas, Topology::Lines, &ends);
    must_show(&frame.draw(&mut *target.open(0)?)?[0], &["...11111"])
}

fn wireframe(target: Target) -> Outcome {
    let outline = [[0.25, 0.25], [6.0, 0.25], [0.25, 6.0]];
    let mut frame = flat(target, Size::new(7, 7), Topology::Triangles, &outline);
    frame.settings.outputs = vec![Output::Color];
    frame.settings.wireframe = Some([7.0, 0.0, 0.0]);
    let rows = ["777777.", "71117..", "7117...", "717....", "77.....", "7......", "......."];
    must_show(&frame.draw(&mut *target.open(0)?)?[0], &rows)
}

fn conservative(target: Target) -> Outcome {
    let mut backend = target.open(0)?;
    // The first only touches its neighbours' borders, and the second holds no pixel's centre.
    let outlines = [[1.0, 0.0], [3.0, 0.0], [1.0, 2.0], [4.9, 0.9], [5.1, 0.9], [5.1, 1.2]];
    let mut frame = flat(target, Size::new(7, 3), Topology::Triangles, &outlines);
    frame.settings.conservative = true;
    must_show(&frame.draw(&mut *backend)?[0], &[".11.22.", ".1..22.", "......."])?;

    for_seeds(3, |seed, rng| {
        let canvas = rng.canvas(Size::new(70, 45));
        let mut frame = Painted::new(target, &canvas);
        for blended in [false, true] {
            let mut triangles = scattered(rng, &canvas, 40, 0.1..30.0);
            triangles.extend(scattered(rng, &canvas, 1, 100.0..1e5));
            let paint = |corners| (corners, [(); 4].map(|()| rng.f32()));
            frame.add(triangles.into_iter().map(paint), blended, None);
        }
        frame.settings.outputs = vec![Output::Color, Output::Coverage, Output::Overdraw];
        (frame.settings.conservative, frame.settings.msaa) = (true, 1 << (seed % 3));
        frame.check(&mut *backend).map(drop)
    })
}

fn supersampling(target: Target) -> Outcome {
    let mut backend: Box<dyn Backend> = match target {
        Target::CPU => Box::new(Supersampler::new(target.open(0)?)),
        _ => target.open(0)?,
    };
    // The edge is half way across pixel 3.
    let outline = [[3.5, -50.0], [3.5, 50.0], [-90.0, 0.0]];
    let mut frame = flat(target, Size::new(7, 2), Topology::Triangles, &outline);
    frame.scene.materials[0].base_color = [1.0, 0.5, 0.25, 1.0];
    frame.settings.outputs.push(Output::Color);
    let plain = frame.draw(&mut *backend)?;
    frame.settings.ssaa = 4;
    for (filter, leak) in [(PixelFilter::Box, 0.0), (PixelFilter::Gaussian, 0.022)] {
        frame.settings.filter = filter;
        let images = frame.draw(&mut *backend)?;
        must_match(&images[0], &plain[0])?;
        // A Gaussian has 2.2% of its weight between two and three deviations on one side.
        let alphas = [1.0, 1.0, 1.0 - leak, 0.5, leak, 0.0, 0.0];
        let pixels = images[1].as_f32().ok_or("colour is not f32")?.as_chunks::<4>().0;
        for (&pixel, alpha) in pixels.iter().zip(alphas.repeat(2)) {
            let is_pure = Vec4::from(pixel) == Vec4::new(1.0, 0.5, 0.25, 1.0) * pixel[3];
            ensure!(is_pure && (pixel[3] - alpha).abs() <= leak / 10.0, "{filter}: {pixels:?}");
        }
    }
    Ok(())
}

/// Among triangles, at any width, clipped, and with bad coordinates.
fn same_as_cpu(target: Target) -> Outcome {
    for_seeds(4, |seed, rng| {
        let canvas = rng.canvas(Size::new(110, 70));
        let mut frame = Painted::new(target, &canvas);
        for topology in [Topology::Lines, Topology::Triangles, Topology::Points, Topology::Lines] {
            let mut triangles = scattered(rng, &canvas, 40, 0.5..30.0);
            triangles.extend(scattered(rng, &canvas, 2, 100.0..1e6));
            triangles[0] = hostile_triangle(rng, triangles[0]);
            triangles[1][0] = canvas.point(rng.pixel(&canvas), -1.0);
            let color = [(); 4].map(|()| rng.f32());
            frame.add(triangles.into_iter().map(|corners| (corners, color)), seed % 2 == 1, None);
            frame.scene.primitives.last_mut().ok_or("it was just added")?.topology = topology;
        }
        let settings = &mut frame.settings;
        settings.outputs =
            vec![Output::Triangle, Output::RawDepth, Output::Color, Output::Overdraw];
        [settings.point_size, settings.line_width] =
            [(); 2].map(|()| rng.magnitude(0.5..9.0) as f32);
        (settings.msaa, settings.conservative) = (rng.pick(&[1, 4]), seed % 4 == 2);
        (settings.wireframe, settings.cull) = (rng.bool().then_some([0.0, 1.0, 0.0]), rng.cull());
        let expected = frame.draw(&mut *Target::CPU.open(seed)?)?;
        let images = frame.draw(&mut *target.open(seed)?)?;
        (images.iter().zip(&expected).zip(&frame.settings.outputs)).try_for_each(
            |((image, expected), output)| {
                must_match(image, expected).map_err(|stop| stop.within(output))
            },
        )
    })
}
