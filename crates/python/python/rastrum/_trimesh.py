"""Meshes and scenes from those of trimesh, which is never imported here."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._material import Material
from ._mesh import Mesh

# The names of a PBRMaterial's pictures, and their slots.
_SLOTS = {
    "baseColorTexture": "base_color_texture",
    "metallicRoughnessTexture": "metallic_roughness_texture",
    "normalTexture": "normal_texture",
    "occlusionTexture": "occlusion_texture",
    "emissiveTexture": "emissive_texture",
}


def parts(given: Any, smooth: bool) -> tuple[list[Mesh], Any, list[int], list[str]]:
    """The meshes, and each instance's pose, mesh and name."""
    if not hasattr(given, "graph"):
        return [_mesh(given, "", smooth, {})], np.eye(4), [0], [""]
    materials: dict[int, Material] = {}
    meshes = [_mesh(mesh, name, smooth, materials) for name, mesh in given.geometry.items()]
    places = {name: place for place, name in enumerate(given.geometry)}
    nodes = list(given.graph.nodes_geometry)
    placed = [given.graph[node] for node in nodes]
    poses = np.reshape([pose for pose, _ in placed], (-1, 4, 4))
    return meshes, poses, [places[name] for _, name in placed], [str(node) for node in nodes]


def _mesh(mesh: Any, name: object, smooth: bool, materials: dict[int, Material]) -> Mesh:
    """`materials` holds those that have been converted, by the `id` of trimesh's."""
    if not hasattr(mesh, "visual") or hasattr(mesh, "entities"):
        raise TypeError(f"expected a Trimesh, PointCloud or Scene, not {type(mesh).__name__}")
    visual, faces = mesh.visual, getattr(mesh, "faces", None)
    vertices, more = np.asarray(mesh.vertices), dict[str, Any]()
    if smooth and faces is not None:
        more["normals"] = np.asarray(mesh.vertex_normals)
    if visual.kind == "texture":
        if id(visual.material) not in materials:
            materials[id(visual.material)] = _material(visual.material)
        more["material"] = materials[id(visual.material)]
        if visual.uv is not None:
            # trimesh has (0, 0) at a picture's bottom left.
            more["uvs"] = np.asarray(visual.uv) * (1, -1) + (0, 1)
        elif more["material"]._textures:
            more["uvs"] = np.zeros((len(vertices), 2))
    elif visual.kind == "face":
        corners = np.asarray(faces).ravel()
        more = {key: values[corners] for key, values in more.items()}
        vertices, faces = vertices[corners], np.arange(len(corners)).reshape(-1, 3)
        more["colors"] = np.repeat(np.asarray(visual.face_colors), 3, axis=0)
    elif visual.kind == "vertex" and len(visual.vertex_colors):
        more["colors"] = np.asarray(visual.vertex_colors)
    return Mesh(vertices, None if faces is None else np.asarray(faces), name=str(name), **more)


def _material(material: Any) -> Material:
    """trimesh keeps a file's linear factors as bytes, with no curve."""
    name = str(getattr(material, "name", None) or "")
    if hasattr(material, "diffuse"):
        if material.image is not None:
            return Material(texture=_pixels(material.image), name=name)
        return Material(np.asarray(material.diffuse) / 255, name=name)
    if not hasattr(material, "baseColorFactor"):
        raise TypeError(f"a {type(material).__name__} cannot be converted")

    def value(key: str, default: Any) -> Any:
        return default if (found := getattr(material, key)) is None else found

    mode = value("alphaMode", "OPAQUE").lower()
    pictures = {slot: getattr(material, key) for key, slot in _SLOTS.items()}
    return Material(
        np.asarray(value("baseColorFactor", [255] * 4)) / 255,
        metallic=value("metallicFactor", 1.0),
        roughness=value("roughnessFactor", 1.0),
        emissive=np.asarray(value("emissiveFactor", [0] * 3), float),
        alpha_mode=mode,
        alpha_cutoff=value("alphaCutoff", 0.5) if mode == "mask" else 0.5,
        double_sided=value("doubleSided", False),
        name=name,
        **{slot: _pixels(image) for slot, image in pictures.items() if image is not None},
    )


def _pixels(image: Any) -> Any:
    return np.asarray(image.convert("RGBA"))
