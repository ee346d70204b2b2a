"""The flags that an R script defined through `tf$app$flags`."""

from typing import Any

from absl import flags


def parse_flags(arguments: list[str]) -> dict[str, Any] | str | None:
    """Their values; `None` if there are none; or "help", after printing it."""
    by_module = flags.FLAGS.flags_by_module_dict()
    defined = [flag for module, group in by_module.items() if not module.startswith("absl.") for flag in group]
    if not defined:
        return None
    if "--help" in arguments:
        print("Options:", *(f"  --{flag.name} (default {flag.default}) {flag.help}" for flag in defined), sep="\n")
        return "help"
    flags.FLAGS(["R", *arguments], known_only=True)
    return {flag.name: flag.value for flag in defined}
