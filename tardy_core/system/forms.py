"""What settings classes share: descriptions for a form, and fields that change no stored name."""

import re
from dataclasses import field, fields, is_dataclass
from inspect import cleandoc
from typing import Any, TypeVar

Value = TypeVar("Value")


def added(default: Value) -> Value:
    """A field that came after a release. At its default, it is in no hash and no stored file."""
    return field(default=default, metadata={"added": True})


def stated_fields(settings: Any) -> dict[str, Any]:
    """An object's fields, but for those that are `added` and have their default."""
    own = fields(settings) if is_dataclass(settings) else ()
    unstated = {each.name: each.default for each in own if each.metadata.get("added")}
    return {k: v for k, v in vars(settings).items() if k not in unstated or unstated[k] != v}


class Described:
    """Gives each field its `Args:` entry as its description in a Prefect form.

    Pydantic builds the form's schema. By itself it reads only docstrings under fields, which
    `help()` does not show. Its hook needs no import, so the stages still run without it.
    """

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler.resolve_ref_schema(handler(core_schema))
        schema["description"], meanings = descriptions(cls)
        for name, text in meanings.items():
            schema["properties"][name]["description"] = text
        return schema


def descriptions(settings: type) -> tuple[str, dict[str, str]]:
    """What a class's docstring says before its `Args:`, and what these say of each field."""
    head, _, args = cleandoc(settings.__doc__ or "").partition("\n\nArgs:\n")
    entries = re.findall(r"^ {4}(\w+): (.+(?:\n {8}.+)*)", args.partition("\n\n")[0], re.MULTILINE)
    return head, {name: " ".join(text.split()) for name, text in entries}
