"""The ecosystems that porch knows. In one folder, their commands run in this order."""

from porch.toolchains import (
    cmake,
    deno,
    dotnet,
    elixir,
    go,
    gradle,
    maven,
    node,
    php,
    pre_commit,
    python,
    recipes,
    ruby,
    rust,
)

ECOSYSTEMS = (
    python.ECOSYSTEM,
    node.ECOSYSTEM,
    rust.ECOSYSTEM,
    go.ECOSYSTEM,
    deno.ECOSYSTEM,
    maven.ECOSYSTEM,
    gradle.ECOSYSTEM,
    dotnet.ECOSYSTEM,
    ruby.ECOSYSTEM,
    php.ECOSYSTEM,
    elixir.ECOSYSTEM,
    cmake.ECOSYSTEM,
    pre_commit.ECOSYSTEM,
)

RECIPES = (recipes.JUST, recipes.TASK, recipes.MAKE)
"""Task runners, which can stand for any ecosystem."""

BEFORE_MAKE = (python.NAME, node.ECOSYSTEM.name, rust.ECOSYSTEM.name, go.ECOSYSTEM.name)
"""Their usual commands come before a Makefile's. For any other, its recipe knows better."""

MANIFESTS = tuple(name for ecosystem in ECOSYSTEMS for name in ecosystem.manifests)
