use super::*;

const SIZE: Size = Size::new(300, 200);
const UNIT: Bounds = Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE };

/// The corners of `bounds` in normalised device coordinates.
fn projected(camera: &Camera, bounds: Bounds, size: Size) -> [DVec3; 8] {
    let clip_from_world = camera.clip_from_world(size);
    corners(bounds, DAffine3::IDENTITY).map(|corner| clip_from_world.project_point3(corner))
}

fn between_the_planes(corner: &DVec3) -> bool {
    corner.z > 0.0 && corner.z < 1.0
}

#[test]
fn a_framed_scene_fills_the_image_and_lies_between_the_planes() {
    let survey = DVec3::new(5e6, 300.0, -4e6);
    let extents = [DVec3::ONE, DVec3::new(9e3, 0.0, 1e3), DVec3::new(1e-4, 3e-3, 0.0)];
    for (min, extent) in [DVec3::ZERO, survey].into_iter().flat_map(|at| extents.map(|e| (at, e))) {
        for views in [Views::One, Views::Orbit(5), Views::Sphere(9)] {
            for (size, up) in [(SIZE, DVec3::Y), (Size::new(50, 400), DVec3::Z)] {
                let bounds = Bounds { min, max: min + extent };
                let viewpoint = Viewpoint { views, up, ..Viewpoint::default() };
                let cameras = viewpoint.cameras(Some(bounds), size).unwrap();
                let seen: Vec<DVec3> =
                    cameras.iter().flat_map(|camera| projected(camera, bounds, size)).collect();
                let reach = seen.iter().map(|at| at.x.abs().max(at.y.abs())).fold(0.0, f64::max);
                assert!((reach - FILL).abs() < 1e-3, "{reach} for {viewpoint:?} on {bounds:?}");
                assert!(seen.iter().all(between_the_planes));
            }
        }
    }
}

#[test]
fn orthographic_planes_hold_the_scene() {
    let projection = Projection::Orthographic { height: 4.0 };
    for eye in [None, Some(DVec3::Y * 1e4)] {
        let viewpoint = Viewpoint { eye, projection, ..Viewpoint::default() };
        let camera = viewpoint.cameras(Some(UNIT), SIZE).unwrap()[0];
        assert!(projected(&camera, UNIT, SIZE).iter().all(between_the_planes));
    }
}

#[test]
fn an_eye_inside_a_vast_scene_still_sees_its_target() {
    let vast = Bounds { min: DVec3::splat(-1e7), max: DVec3::splat(1e7) };
    let viewpoint = Viewpoint { eye: Some(DVec3::Z * 2.0), ..Viewpoint::default() };
    let camera = viewpoint.cameras(Some(vast), SIZE).unwrap()[0];
    assert!(camera.near < 0.1 && camera.far > 1e7);
}

#[test]
fn one_given_plane_never_conflicts_with_the_fitted_one() {
    for (near, far) in [(Some(500.0), None), (None, Some(1e-3)), (None, Some(f64::INFINITY))] {
        let viewpoint = Viewpoint { near, far, ..Viewpoint::default() };
        let camera = viewpoint.cameras(Some(UNIT), SIZE).unwrap()[0];
        assert!(Some(camera.near) == near || Some(camera.far) == far);
    }
}

#[test]
fn nothing_to_see_is_no_error() {
    let point = Bounds { min: DVec3::ONE, max: DVec3::ONE };
    let away = Viewpoint {
        eye: Some(DVec3::Z * 5.0),
        target: Some(DVec3::Z * 9.0),
        ..Viewpoint::default()
    };
    for (viewpoint, bounds) in
        [(Viewpoint::default(), None), (Viewpoint::default(), Some(point)), (away, Some(UNIT))]
    {
        assert_eq!(viewpoint.cameras(bounds, SIZE).unwrap().len(), 1);
    }
}

#[test]
fn generated_views_keep_the_distance_of_the_eye() {
    let eyes = |views| {
        let viewpoint = Viewpoint { eye: Some(DVec3::Z * 5.0), views, ..Viewpoint::default() };
        viewpoint.cameras(Some(UNIT), SIZE).unwrap().iter().map(Camera::eye).collect::<Vec<_>>()
    };
    assert!(eyes(Views::Orbit(4))[1].abs_diff_eq(DVec3::X * 5.0, 1e-12));
    let sphere = eyes(Views::Sphere(100));
    assert!(sphere.iter().all(|eye| (eye.length() - 5.0).abs() < 1e-12));
    assert!((sphere.iter().sum::<DVec3>() / 100.0).length() < 0.05);
}

#[test]
fn a_lone_view_closes_in_on_the_vertices() {
    let of = |corners: [DVec3; 3]| {
        let positions = corners.map(|corner| corner.as_vec3()).into();
        Scene::from_primitive(crate::Primitive::triangles(positions, vec![0, 1, 2]))
    };
    let corners = [DVec3::X, DVec3::Y, DVec3::Z].map(|axis| axis + 100.0);
    let camera = Viewpoint::default().frame(&of(corners), SIZE).unwrap()[0];
    let seen = corners.map(|corner| camera.clip_from_world(SIZE).project_point3(corner));
    assert!((seen[1].y - FILL).abs() < 1e-9 && (seen[2].y + FILL).abs() < 1e-9, "{seen:?}");
    assert!(seen.iter().all(|corner| corner.x.abs() < FILL && between_the_planes(corner)));
    for nothing in [of([DVec3::ZERO; 3]), of([DVec3::splat(7.3); 3]), Scene::default()] {
        let by_box = Viewpoint::default().cameras(nothing.bounds(), SIZE).unwrap();
        assert_eq!(Viewpoint::default().frame(&nothing, SIZE).unwrap(), by_box);
    }
}

fn eyes(viewpoint: Viewpoint) -> Vec<DVec3> {
    let cameras = viewpoint.cameras(Some(UNIT), SIZE).unwrap();
    cameras.iter().map(|camera| camera.view_from_world.inverse().translation).collect()
}

#[test]
fn random_views_cover_their_band_by_area() {
    // Each of 4 x 4 cells of equal area is due 256 views.
    for (views, slack) in [(Views::Random(4096), 64), (Views::Hammersley(4096), 4)] {
        let (elevation, distance) = (Some([-30.0, 90.0]), Some([5.0, 7.0]));
        let mut cells = [0_i32; 16];
        for eye in
            eyes(Viewpoint { views, elevation, distance, up: DVec3::Z, ..Default::default() })
        {
            assert!((5.0..=7.0).contains(&eye.length()), "{eye}");
            let height = (eye.normalize().z + 0.5) / 1.5;
            assert!((0.0..1.0).contains(&height), "{eye}");
            let quadrant = 2 * usize::from(eye.x > 0.0) + usize::from(eye.y > 0.0);
            cells[4 * (4.0 * height) as usize + quadrant] += 1;
        }
        assert!(cells.iter().all(|count| (count - 256).abs() <= slack), "{views:?}: {cells:?}");
    }
}

#[test]
fn every_lens_of_a_range_holds_the_scene() {
    for size in [SIZE, Size::new(50, 400)] {
        let (views, fov) = (Views::Random(4000), Some([10.0, 120.0]));
        let reach = |bounds| {
            let cameras =
                Viewpoint { views, fov, ..Viewpoint::default() }.cameras(Some(bounds), size);
            let seen = cameras.unwrap().into_iter().flat_map(|it| projected(&it, bounds, size));
            let seen: Vec<DVec3> = seen.collect();
            assert!(seen.iter().all(between_the_planes));
            seen.iter().map(|at| at.x.abs().max(at.y.abs())).fold(0.0, f64::max)
        };
        // A level camera can have a square's corner straight to its side, but not a cube's.
        let square = reach(Bounds { min: UNIT.min.with_y(0.0), max: UNIT.max.with_y(0.0) });
        assert!(reach(UNIT) <= FILL && square <= FILL && square > 0.95 * FILL, "{square}");
    }
}

#[test]
fn more_random_views_keep_the_first_ones() {
    let of =
        |count, seed| eyes(Viewpoint { views: Views::Random(count), seed, ..Default::default() });
    assert_eq!(of(3, Some(7)), of(9, Some(7))[..3]);
    assert_eq!(of(3, None), of(3, Some(0)));
    assert_ne!(of(3, Some(8))[0], of(3, Some(7))[0]);
}

#[test]
fn an_orbit_keeps_to_one_elevation_and_distance() {
    let (views, elevation, distance) = (Views::Orbit(4), Some([30.0; 2]), Some([6.0; 2]));
    let eyes = eyes(Viewpoint { views, elevation, distance, ..Viewpoint::default() });
    assert!(eyes.iter().all(|eye| (eye.y - 3.0).abs() < 1e-9 && (eye.length() - 6.0).abs() < 1e-9));
    assert!((eyes[0] + eyes[2]).abs_diff_eq(6.0 * DVec3::Y, 1e-9));
    assert!((eyes[0].x / eyes[0].z - 0.4).abs() < 1e-9);
}
