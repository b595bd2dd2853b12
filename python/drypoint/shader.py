"""The shader tools: compile, assemble, disassemble, validate, optimise, reflect, count and decompile.

Every function takes a shader in any form: GLSL or assembly as a string, a SPIR-V module as bytes, or the path of any of
them. A string is a path unless it holds a line break or a brace. A fault in the shader raises `ShaderError`.
"""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from . import _native
from ._arguments import FilePath

__all__ = [
    "CompileOptions",
    "Shader",
    "assemble",
    "compile",
    "disassemble",
    "optimize",
    "ptx",
    "reflect",
    "source",
    "stats",
    "validate",
]

Shader: TypeAlias = str | bytes | os.PathLike[str]


class CompileOptions(TypedDict, total=False):
    """How GLSL is compiled.

    Attributes:
        stage: Such as `"comp"`, `"frag"` or `"vert"`. By default, the file's extension or `#pragma shader_stage`.
        client: Whose rules the source follows.
        target_env: Such as `"vulkan1.3"`. By default Vulkan 1.1, or OpenGL 4.5.
        preamble: Text to put after `#version`.
        defines: Macros, or the values of WGSL's `override` declarations, by name.
        include_dirs: Where else `#include` looks.
        headers: Texts that `#include` finds by name, before any file.
        optimize: Optimise for speed.
        debug_info: Embed the source and line numbers.
        cache: Use the disk cache. It is on by default.
    """

    stage: str
    client: Literal["vulkan", "opengl", "opengles"]
    target_env: str
    preamble: str
    defines: Mapping[str, object]
    include_dirs: Sequence[FilePath]
    headers: Mapping[str, str]
    optimize: bool
    debug_info: bool
    cache: bool


def compile(shader: Shader, **options: Unpack[CompileOptions]) -> bytes:
    """Compile GLSL or WGSL to a SPIR-V module. The compiler's warnings become Python's."""
    return _load(shader, options).to_bytes()


def assemble(shader: Shader, **options: Unpack[CompileOptions]) -> bytes:
    """Assemble text to a SPIR-V module. Its version is `target_env`'s, or else that of its header comment."""
    return _load(shader, options).to_bytes()


def optimize(shader: Shader, **options: Unpack[CompileOptions]) -> bytes:
    """The module, optimised for speed."""
    return _load(shader, {**options, "optimize": True}).to_bytes()


def disassemble(shader: Shader, *, raw_id: bool = False, **options: Unpack[CompileOptions]) -> str:
    """The module as assembly text. With `raw_id`, ids are numbers, so that the text assembles to the same words."""
    return _load(shader, options).disassemble(raw_id)


def validate(shader: Shader, **options: Unpack[CompileOptions]) -> None:
    """Raise `ShaderError` unless the module is valid."""
    _load(shader, options).validate(options.get("target_env"))


def reflect(shader: Shader, **options: Unpack[CompileOptions]) -> dict[str, Any]:
    """Its entry points, bindings and layouts, as `drypoint shader reflect --json` prints them."""
    return dict(json.loads(_load(shader, options).reflect()))


def stats(shader: Shader, **options: Unpack[CompileOptions]) -> dict[str, Any]:
    """Its counts of instructions and registers, as `drypoint shader stats --json` prints them."""
    return dict(json.loads(_load(shader, options).stats()))


def source(
    shader: Shader,
    *,
    language: Literal["glsl", "essl", "hlsl", "msl"] | None = None,
    decompile: bool = False,
    entry_point: str | None = None,
    **options: Unpack[CompileOptions],
) -> dict[str, Any]:
    """Its embedded source, or else a decompiled one: the `"source"`, its `"language"`, and whether `"decompiled"`."""
    return dict(json.loads(_load(shader, options).source(language, decompile, entry_point)))


def ptx(
    shader: Shader,
    *,
    entry_point: str | None = None,
    constants: Mapping[str, float] | None = None,
    **options: Unpack[CompileOptions],
) -> str:
    """The PTX that a kernel runs as on CUDA, with values for its specialisation `constants`."""
    return _native.Kernel(_input(shader, options), entry_point).ptx(list((constants or {}).items()))


def _load(shader: Shader, options: CompileOptions) -> _native.Module:
    module = _native.Module(_input(shader, options))
    for warning in module.warnings:
        warnings.warn(warning, stacklevel=3)
    return module


def _input(shader: Shader, options: CompileOptions) -> dict[str, Any]:
    if unknown := options.keys() - CompileOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if isinstance(shader, str) and ("\n" in shader or "{" in shader):
        path, contents = "<source>", shader.encode()
    elif isinstance(shader, str | os.PathLike):
        path, contents = os.fspath(shader), Path(shader).read_bytes()
    else:
        path, contents = "<bytes>", memoryview(shader).tobytes()
    defines = options.get("defines", {}).items()
    return {
        **dict.fromkeys(("stage", "client", "target_env")),
        **{"preamble": "", "include_dirs": (), "optimize": False, "debug_info": False, "cache": True},
        **options,
        "defines": [(name, str(int(value) if isinstance(value, bool) else value)) for name, value in defines],
        "headers": list(options.get("headers", {}).items()),
        "path": path,
        "contents": contents,
    }
