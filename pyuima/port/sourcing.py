"""`source` of a neighbouring file, whose text takes the place of the call."""

from pathlib import Path

from pyuima.errors import InputError
from pyuima.port.layout import CELL, Origin
from pyuima.rlang.parser import MAX_SCRIPT_LENGTH, parse_script
from pyuima.rlang.tree import Script, String, callee, operands


def read_script(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_SCRIPT_LENGTH + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it with that encoding.") from error


def with_sources(text: str, folder: Path | None, reading: tuple[Path, ...] = ()) -> tuple[str, Script, list[Origin]]:
    """The text with the R files that it sources from within the folder, its tree, and where each line comes from."""
    script, whole = parse_script(text), text
    origins = [(line, "") for line in range(1, text.count("\n") + 2)]
    for node in reversed(script.statements):
        name = operands(node)[0] if callee(node) == "source" and operands(node) else None
        if folder is None or not isinstance(name, String) or not name.value.isprintable():
            continue
        path = (folder / name.value).resolve()
        if (
            path in reading
            or path.suffix.lower() != ".r"
            or not (path.is_relative_to(folder.resolve()) and path.is_file())
        ):
            continue
        try:
            inner, _, lines = with_sources(read_script(path).replace(CELL, ""), folder, (*reading, path))
        except InputError as error:
            raise InputError(f"In {name.value}: {error}") from error
        first, last = (text.count("\n", 0, offset) for offset in node.span)
        sourced = [(first + 1, place or f"{name.value}:{line}: ") for line, place in lines]
        origins[first : last + 1] = [origins[first], *sourced, origins[last]]
        # A block prints nothing unasked, as a sourced file does not.
        whole = f"{whole[: node.span[0]]}{{\n{inner}\ninvisible()}}{whole[node.span[1] :]}"
        if len(whole) > MAX_SCRIPT_LENGTH:
            break
    return whole, script if whole is text else parse_script(whole), origins
