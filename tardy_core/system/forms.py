"""Lets a form show what a settings class's docstring says of each field."""

import re
from inspect import cleandoc
from typing import Any


class Described:
    """Gives each field its `Args:` entry as its description in a Prefect form.

    Pydantic builds the form's schema. By itself it reads only docstrings under fields, which
    `help()` does not show. Its hook needs no import, so the stages still run without it.
    """

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler.resolve_ref_schema(handler(core_schema))
        schema["description"], _, args = cleandoc(cls.__doc__ or "").partition("\n\nArgs:\n")
        args = args.partition("\n\n")[0]
        for name, text in re.findall(r"^ {4}(\w+): (.+(?:\n {8}.+)*)", args, re.MULTILINE):
            schema["properties"][name]["description"] = " ".join(text.split())
        return schema
