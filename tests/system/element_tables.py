"""The tables of docs/element.md, from the built element. Run this file to write them there."""

import re

import gi
from helpers import ROOT  # it also sets the plugin path

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

RESEARCH = "For research. "


def table(titles, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (titles, *rows)]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]]) + "\n"


def text_of(value):
    if isinstance(value, GObject.GEnum):
        return value.value_nick
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def property_row(element, spec):
    meaning, unit = re.fullmatch(
        r"(.*?)(?: In (\S+)\.)?(?: -100 is .*)?", spec.blurb.removeprefix(RESEARCH)
    ).groups()
    default = element.get_property(spec.name)
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        values = ", ".join(map(text_of, type(default).__enum_values__.values()))
    elif spec.value_type in (GObject.TYPE_DOUBLE, GObject.TYPE_UINT):
        values = f"{spec.minimum:g} to {spec.maximum:g}"
    else:
        values = {bool: "true, false", int: "a time in"}.get(type(default), "a file")
    changes = "at start" if spec.flags & Gst.PARAM_MUTABLE_READY else "live"
    if spec.flags & Gst.PARAM_CONTROLLABLE:
        changes = "controllable"
    elif not spec.flags & GObject.ParamFlags.WRITABLE:
        changes = "read only"
    return f"`{spec.name}`", f"{values} {unit or ''}".strip(), text_of(default), changes, meaning


def interface():
    """A line for each property, with all that a program can depend on."""
    Gst.init([])
    element = Gst.ElementFactory.make("speechenhance")
    for spec in element.list_properties():
        if spec.owner_type == element.__gtype__:
            default = element.get_property(spec.name)
            values = [getattr(spec, limit) for limit in ("minimum", "maximum") if hasattr(spec, limit)]
            if isinstance(default, GObject.GEnum):
                values = [
                    f"{text_of(value)}={int(value)}" for value in type(default).__enum_values__.values()
                ]
            yield " ".join(map(str, (spec.name, spec.value_type.name, text_of(default), *values)))


def tables():
    """By the heading that each stands under."""
    Gst.init([])
    element, plain = (Gst.ElementFactory.make("speechenhance") for _ in range(2))
    specs = [spec for spec in element.list_properties() if spec.owner_type == element.__gtype__]
    result = {
        heading: table(
            ("Property", "Values", "Default", "Changes", "Meaning"),
            [property_row(plain, spec) for spec in specs if spec.blurb.startswith(RESEARCH) == research],
        )
        for heading, research in (("Properties for most users", False), ("Properties for research", True))
    }
    presets = []
    for name in element.get_preset_names():
        element.load_preset(name)
        changed = [
            f"{key}={text_of(element.get_property(key))}"
            for key in element.get_property_names()
            if element.get_property(key) != plain.get_property(key)
        ]
        presets.append((f"`{name}`", element.get_meta(name, "comment")[1], f"`{' '.join(changed)}`"))
    return result | {"Presets": table(("Preset", "For", "Differs from the defaults by"), presets)}


if __name__ == "__main__":
    page = ROOT / "docs/element.md"
    text = page.read_text()
    for heading, rows in tables().items():
        old = re.search(r"(^\|.*\n)+", text.partition(f"## {heading}\n")[2], re.M)[0]
        text = text.replace(old, rows)
    page.write_text(text)
