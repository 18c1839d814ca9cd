//! What the wgpu back end lacks of the software back ends' lighting and outputs.

use crate::{BackendKind, Error, Lighting, Material, Output, Result, Scene, Settings, Shading};

/// Puts back the default of each setting of lighting that wgpu lacks, and names what it took away.
pub fn reduce_settings(settings: &mut Settings) -> Vec<String> {
    let mut lacking = Vec::new();
    if settings.environment.take().is_some() {
        lacking.push("an environment".into());
    }
    if std::mem::take(&mut settings.environment_background) {
        lacking.push("the environment as a background".into());
    }
    if std::mem::take(&mut settings.ground) {
        lacking.push("a ground".into());
    }
    match std::mem::replace(&mut settings.lighting, Lighting::Direct) {
        Lighting::Direct => {}
        mode => lacking.push(format!("{mode} lighting")),
    }
    lacking
}

/// Whether wgpu can draw `output`.
pub fn has_output(output: Output) -> bool {
    !matches!(output, Output::Position | Output::ObjectPosition)
}

/// Fails, naming all that it lacks, unless wgpu can draw with `settings`.
pub(crate) fn check_settings(settings: &Settings) -> Result<()> {
    let mut lacking = reduce_settings(&mut settings.clone());
    let outputs = settings.outputs.iter().filter(|&&output| !has_output(output));
    lacking.extend(outputs.map(|output| format!("the {output} output")));
    if lacking.is_empty() {
        return Ok(());
    }
    let what = format!("{}: use the cuda or the cpu back end", lacking.join(", "));
    Err(Error::Unsupported { backend: BackendKind::Wgpu, what })
}

/// The material extensions that would show in a frame with `settings`, sorted. wgpu ignores them.
pub fn ignored_extensions(materials: &[Material], settings: &Settings) -> Vec<&'static str> {
    let is_lit = settings.materials
        && settings.shading == Shading::Pbr
        && settings.outputs.iter().any(|output| output.is_lit());
    let mut names =
        Vec::from_iter(materials.iter().filter(|_| is_lit).flat_map(Material::extensions));
    names.sort_unstable();
    names.dedup();
    names
}

/// Takes the extensions off the materials, so that every back end draws them as wgpu does.
pub fn reduce_materials(scene: &mut Scene) {
    for material in &mut scene.materials {
        *material = Material {
            name: std::mem::take(&mut material.name),
            base_color: material.base_color,
            base_color_texture: material.base_color_texture,
            metallic: material.metallic,
            roughness: material.roughness,
            metallic_roughness_texture: material.metallic_roughness_texture,
            normal_texture: material.normal_texture,
            normal_scale: material.normal_scale,
            occlusion_texture: material.occlusion_texture,
            occlusion_strength: material.occlusion_strength,
            emissive: material.emissive,
            emissive_texture: material.emissive_texture,
            alpha_mode: material.alpha_mode,
            double_sided: material.double_sided,
            unlit: material.unlit,
            ..Material::default()
        };
    }
}
