"""The software that decides marks, which must be the same on every machine."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import nbassay
from nbassay.files import digest

Versions = dict[str, str]
ABSENT = "none"


def libraries_for(modules: Iterable[str]) -> list[str]:
    """Those that nbassay needs on every system, and those that provide these modules."""
    required = [line for line in metadata.requires("nbassay") or [] if ";" not in line]
    names = {re.split(r"[^\w.-]", line)[0] for line in required}
    if others := {m.partition(".")[0] for m in modules} - names - sys.stdlib_module_names:
        providers = metadata.packages_distributions()
        names |= {name.lower() for module in others for name in providers.get(module, [])}
    return sorted(names - {"nbassay"})


def versions_here(libraries: Iterable[str]) -> Versions:
    code = [path.read_bytes() for path in sorted(Path(nbassay.__file__).parent.rglob("*.py"))]
    return {
        "Python": "{}.{}".format(*sys.version_info),
        "nbassay": f"{metadata.version('nbassay')} with code {digest(*code)[:8]}",
        **{library: _version(library) for library in libraries},
    }


def differences(wanted: Versions) -> list[str]:
    found = versions_here(wanted.keys() - {"Python", "nbassay"})
    return [
        f"it has {name} {found[name]} where the course has {version}"
        for name, version in wanted.items()
        if found[name] != version and version != ABSENT
    ]


def _version(library: str) -> str:
    try:
        return metadata.version(library).partition("+")[0]  # as in torch 2.9.0+cpu
    except metadata.PackageNotFoundError:
        return ABSENT
