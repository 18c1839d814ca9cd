//! `--lights` and `--exposure`.

use rastrum_tests::Suite;

use crate::sandbox::{HEAD_ON, SQUARE, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, a_lamp_in_physical_units_shows_colour, every_command_takes_them, mistakes);
}

/// With `lamp.toml`: a green square under Blender's default lamp.
fn with_lamp() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("green.mtl", "newmtl green\nKd 0 0.8 0\n");
    sandbox.write("green.obj", format!("mtllib green.mtl\nusemtl green\n{SQUARE}"));
    let light = "type = 'point'\nposition = [4, 6, 4]\nintensity = 54351";
    sandbox.write(
        "lamp.toml",
        format!("version = 1\n[[model]]\nfile = 'green.obj'\n[[light]]\n{light}"),
    );
    sandbox
}

fn centre(sandbox: &Sandbox, name: &str) -> [f32; 4] {
    sandbox.image(name).as_f32().unwrap().as_chunks().0[8 * 16 + 8]
}

fn a_lamp_in_physical_units_shows_colour() {
    let sandbox = with_lamp();
    let render = |options: &str| {
        sandbox.run(&format!("render {options} {HEAD_ON} -o a.exr")).exits(0);
        centre(&sandbox, "a.exr")
    };
    let [red, green, ..] = render("lamp.toml");
    assert!(red < 0.05 && (0.5..1.0).contains(&green), "the square is ({red}, {green})");
    let physical = render("lamp.toml --exposure 0")[1];
    assert!(physical > 50.0 && render("lamp.toml --exposure -2")[1] == physical / 4.0);
    assert_eq!(render("lamp.toml --lights studio"), render("green.obj"));

    // The meter does not depend on the scene's units.
    sandbox.run(&format!("render lamp.toml --normalize {HEAD_ON} -o b.exr")).exits(0);
    assert!((centre(&sandbox, "b.exr")[1] / green - 1.0).abs() < 0.1);
}

fn every_command_takes_them() {
    let (sandbox, options) = (with_lamp(), format!("{HEAD_ON} --lights none --exposure -1.5"));
    sandbox.run(&format!("render lamp.toml {options} -o dim.png")).exits(0);
    sandbox.run(&format!("render lamp.toml {HEAD_ON} -o auto.png")).exits(0);
    assert_ne!(centre(&sandbox, "dim.png"), centre(&sandbox, "auto.png"));

    let keys = "size = '16x16'\neye = [0, 0, 5]\ntarget = [0, 0, 0]\northo = 4\nreference.color = 'dim.png'";
    let test = format!("version = 1\n[[test]]\nname = 'dim'\nscene = 'lamp.toml'\n{keys}\n");
    sandbox.write("suite.toml", format!("{test}lights = 'none'\nexposure = -1.5"));
    sandbox.run("test suite.toml --backend cpu").exits(0);
    sandbox.write("suite.toml", format!("{test}lights = 'none'\nexposure = 'auto'"));
    sandbox.run("test suite.toml --backend cpu").exits(1);

    if cfg!(target_os = "linux") {
        sandbox.run(&format!("batch lamp.toml --out o {options} -o dim.png")).exits(0);
        assert_eq!(centre(&sandbox, "o/lamp/dim.png"), centre(&sandbox, "dim.png"));
        // Another exposure is another picture, so the asset does not count as done.
        let options = options.replace("-1.5", "1");
        sandbox.run(&format!("batch lamp.toml --out o --resume {options} -o dim.png")).exits(0);
        assert_ne!(centre(&sandbox, "o/lamp/dim.png"), centre(&sandbox, "dim.png"));
    }
}

fn mistakes() {
    for (option, cause) in [
        ("--exposure bright", "write auto, or stops"),
        ("--exposure nan", "from -64 to 64"),
        ("--exposure -65", "from -64 to 64"),
        ("--lights all", "auto, file, studio, none"),
    ] {
        Sandbox::new().run(&format!("render square.obj -o a.png {option}")).fails_with(cause);
    }
}
