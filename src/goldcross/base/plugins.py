"""Packages in which each file adds one thing, such as a method, a figure or a command."""

import pkgutil
from importlib import import_module
from types import ModuleType


def plugin_names(package: str) -> list[str]:
    """The package's public modules, in alphabetical order. None of them is imported."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    return sorted(module.name for module in found if not module.name.startswith("_"))


def load_plugins(package: str) -> dict[str, ModuleType]:
    return {name: import_module(f"{package}.{name}") for name in plugin_names(package)}
