//! A shader file: what it declares, and the values of its uniforms. See `docs/reference/shaders.md`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::{SourceFile, places_of};
use super::uniforms::{self, Uniform};
use crate::{Error, Result, Settings};

/// The version of the interface, which a shader may state as `#pragma rastrum version 1`.
const VERSION: &str = "1";

/// A `shade` function in CUDA, with optional `vertex` and `blend` functions and uniforms. It is
/// compiled by the first frame that uses it, and setting a uniform compiles nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    code: Arc<str>,
    files: Arc<[PathBuf]>,
    effects: Effects,
    /// None if the code has no `struct Uniforms`.
    uniforms: Option<Vec<Uniform>>,
}

/// What a shader does besides giving a colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    /// It has a `vertex` function.
    pub has_vertex_function: bool,
    /// That function may move vertices.
    pub moves_vertices: bool,
    /// It may drop fragments.
    pub discards: bool,
    /// It may give fragments another depth.
    pub writes_depth: bool,
    /// It has a `blend` function.
    pub blends: bool,
}

impl Shader {
    /// Reads the file `path`, and those beside it that it includes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(SourceFile::load(path)?)
    }

    /// Takes `code`, which error messages will call `name`.
    pub fn new(name: &str, code: &str) -> Result<Self> {
        Self::from_source(SourceFile::new(name, code)?)
    }

    fn from_source(source: SourceFile) -> Result<Self> {
        let bare = source.bare();
        if !defines(&bare, "shade") {
            let needed = "a shader must define `DEVICE float4 shade(Fragment& fragment)`";
            return Err(source.fault_at(bare.find('\n').map_or(0, |end| end + 1), needed));
        }
        let (effects, uniforms) = (effects(&source, &bare)?, uniforms::parse(&source, &bare)?);
        let code = code(source.text(), &bare, uniforms.as_deref()).into();
        Ok(Self { code, files: source.files().into(), effects, uniforms })
    }

    /// Gives the field `name` of the shader's `struct Uniforms` all its numbers.
    pub fn set_uniform(&mut self, name: &str, values: &[f64]) -> Result<()> {
        if let Some(uniform) = self.uniforms.iter_mut().flatten().find(|each| each.name == name) {
            return uniform.set(values).map_err(Error::Invalid);
        }
        let names: Vec<_> = self.uniforms().map(|(name, _)| name).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        Err(Error::Invalid(format!("the shader has no uniform {name:?}: it has {known}")))
    }

    /// The name and the present numbers of each uniform.
    pub fn uniforms(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.uniforms.iter().flatten().map(|uniform| (&*uniform.name, &*uniform.values))
    }

    /// The files that [`load`](Self::load) read, the main one first.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The code for a compiler.
    #[doc(hidden)]
    pub fn code(&self) -> &Arc<str> {
        &self.code
    }

    /// The bits of `struct Uniforms`.
    #[doc(hidden)]
    pub fn uniform_words(&self) -> Vec<u32> {
        let mut words = Vec::new();
        for uniform in self.uniforms.iter().flatten() {
            words.resize(uniform.first_word, 0);
            words.extend(uniform.words());
        }
        words
    }
}

impl Effects {
    /// Those of the shader in `settings`. The built-in shaders have none.
    pub fn of(settings: &Settings) -> Self {
        settings.shader.as_ref().map(|shader| shader.effects).unwrap_or_default()
    }

    /// Whether the shader must run before a fragment is tested.
    pub fn decides_visibility(self) -> bool {
        self.discards || self.writes_depth
    }
}

/// The text without our pragmas, and with checks that the uniforms lie where the host puts them.
fn code(text: &str, bare: &str, uniforms: Option<&[Uniform]>) -> String {
    let mut code = String::new();
    for (line, bare) in text.lines().zip(bare.lines()) {
        // A comment may begin on the pragma's line and go on.
        let kept = if pragma_words(bare).is_some() { bare.trim_end().len() } else { 0 };
        code.extend([&line[kept..], "\n"]);
    }
    let Some(uniforms) = uniforms else { return code + "struct Uniforms {};\n" };
    for Uniform { name, first_word, .. } in uniforms {
        code += &format!("static_assert(OFFSET_OF(Uniforms, {name}) == {first_word} * 4);\n");
    }
    code
}

fn effects(source: &SourceFile, bare: &str) -> Result<Effects> {
    let (has_vertex_function, blends) = (defines(bare, "vertex"), defines(bare, "blend"));
    let mut effects = Effects { has_vertex_function, blends, ..Effects::default() };
    let mut start = 0;
    for line in bare.split_inclusive('\n') {
        for word in pragma_words(line).into_iter().flatten() {
            match word {
                "moves_vertices" if has_vertex_function => effects.moves_vertices = true,
                "discards" => effects.discards = true,
                "writes_depth" => effects.writes_depth = true,
                "version" | VERSION => {}
                _ => return Err(source.fault_at(start, &misdeclared(word))),
            }
        }
        start += line.len();
    }
    for (method, declared, word) in [
        ("move_to", effects.moves_vertices, "moves_vertices"),
        ("move_to_clip", effects.moves_vertices, "moves_vertices"),
        ("discard", effects.discards, "discards"),
        ("set_depth", effects.writes_depth, "writes_depth"),
    ] {
        let is_member = |&at: &usize| bare[..at].trim_end().ends_with(['.', '>']);
        if let Some(at) = places_of(bare, method).find(is_member).filter(|_| !declared) {
            return Err(source.fault_at(at, &format!("`{method}` needs `#pragma rastrum {word}`")));
        }
    }
    Ok(effects)
}

fn misdeclared(word: &str) -> String {
    match word {
        "moves_vertices" => "moves_vertices needs `DEVICE void vertex(Vertex& vertex)`".into(),
        _ if word.parse::<u32>().is_ok() => {
            format!("the shader is for version {word} of the interface, but this is {VERSION}")
        }
        _ => format!("{word:?} is none of moves_vertices, discards and writes_depth"),
    }
}

/// What follows `#pragma rastrum`, if `line` is that.
fn pragma_words(line: &str) -> Option<impl Iterator<Item = &str>> {
    let words = line.trim_start().strip_prefix('#')?.split([' ', '\t', '\n', ',']);
    let mut words = words.filter(|word| !word.is_empty());
    (words.next()? == "pragma" && words.next()? == "rastrum").then_some(words)
}

/// Whether `name` is followed by a parenthesis anywhere outside braces but an unnamed namespace's.
fn defines(bare: &str, name: &str) -> bool {
    let (mut depth, mut counted) = (0_usize, 0);
    places_of(bare, name).any(|at| {
        for (offset, brace) in bare[counted..at].match_indices(['{', '}']) {
            let opens_namespace = bare[..counted + offset].trim_end().ends_with("namespace");
            depth = match brace {
                "{" => depth + usize::from(!opens_namespace),
                _ => depth.saturating_sub(1),
            };
        }
        counted = at;
        depth == 0 && bare[at + name.len()..].trim_start().starts_with('(')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHADE: &str = "DEVICE float4 shade(Fragment& fragment) { return {}; }";

    fn fault(code: &str) -> String {
        Shader::new("a.cu", &format!("{SHADE}\n{code}")).unwrap_err().to_string()
    }

    #[test]
    fn uniforms_lie_where_cuda_puts_them() {
        let code = "struct Uniforms {\n float a = 0.5f; // float b;\n float2 c{1, -2};\n\
                    int d[2] = {-1}; float4 e; unsigned int f = 7u; };";
        let mut shader = Shader::new("a.cu", &format!("{code}{SHADE}")).unwrap();
        shader.set_uniform("e", &[0.0, 0.0, 0.0, 1.0]).unwrap();
        let [half, one, minus_two] = [0.5, 1.0, -2.0].map(f32::to_bits);
        let words = [half, 0, one, minus_two, !0, 0, 0, 0, 0, 0, 0, one, 7];
        assert_eq!(shader.uniform_words(), words);
        for (name, values) in [("b", &[1.0][..]), ("c", &[1.0]), ("f", &[-1.0]), ("a", &[1e40])] {
            assert!(shader.set_uniform(name, values).unwrap_err().to_string().contains(name));
        }
        assert_eq!(shader.uniform_words(), words);
    }

    #[test]
    fn faults_name_their_line() {
        for (code, start) in [
            ("\nvoid f(Fragment& a) { a.discard(); }", "line 3: `discard` needs"),
            ("/* \n */\n#pragma rastrum discard", "line 4: \"discard\" is none of"),
            ("#pragma rastrum version 2", "line 2: the shader is for version 2"),
            ("#pragma rastrum moves_vertices", "line 2: moves_vertices needs"),
            ("struct Uniforms {\n float a;\n double b;\n};", "line 4: write each uniform"),
            ("struct Uniforms { float a = PI; };", "line 2: the default of a"),
            ("struct Uniforms { float4 a[257]; };", "line 2: the uniforms hold more"),
            ("struct Uniforms { float a", "line 2: `struct Uniforms` does not end"),
        ] {
            assert!(fault(code).starts_with(&format!("a.cu: {start}")), "{}", fault(code));
        }
        assert!(Shader::new("a.cu", "// shade()").is_err());
    }

    #[test]
    fn only_code_outside_comments_and_functions_declares() {
        let code = "// #pragma rastrum discards\n#pragma rastrum writes_depth, version 1\n\
                    #if 0\n#ifdef A\n#endif\nfloat4 blend();\n#endif\n\
                    namespace { void vertex(Vertex& vertex) {} } void f() { blend(1); }";
        let effects = Shader::new("a.cu", &format!("{code}{SHADE}")).unwrap().effects;
        let expected =
            Effects { has_vertex_function: true, writes_depth: true, ..Effects::default() };
        assert_eq!(effects, expected);
    }
}
