"""R Markdown and Quarto documents, as R scripts whose comments are the prose."""

import re

from pyuima.port.layout import CELL

#: Without this setting, jupytext turns a comment such as `# !ls` into a command.
HEADER = "# ---\n# jupyter:\n#   jupytext:\n#     comment_magics: false\n# ---\n\n# %%\n"
CHUNK = re.compile(
    r"(?ms)^[ \t]*(?P<fence>```+)(?P<info>[^`\n]*)\n(?P<code>.*?)(?:^[ \t]*(?P=fence)`*[ \t]*$|\Z)|^[^\n]*$"
)
IS_R = re.compile(r"\s*\{\s*[rR][\s,}]")
IS_SKIPPED = re.compile(r"(?m)\beval\s*=\s*F(ALSE)?\b|^\s*#\|\s*eval:\s*false")


def as_script(document: str) -> str:
    """The document as R with the same line numbers: fences become cell markers, and prose becomes comments."""

    def converted(part: re.Match[str]) -> str:
        if not IS_R.match(part["info"] or "") or IS_SKIPPED.search(part[0]):
            return re.sub("(?m)^", "# ", part[0])
        return f"#{CELL}\n{part['code']}#{CELL} [markdown]"

    return CHUNK.sub(converted, document)


def without_empty_cells(python: str) -> str:
    """Open the prose that follows the imports, drop cells with nothing in them, and space the rest."""
    head, *cells = re.split(
        r"(?m)^(?=# %%)", re.sub(r"(?m)^(from pyuima.*\n)\n", r"\1\n# %% [markdown]\n", python, count=1)
    )
    kept = []
    for cell in cells:
        marker, _, body = cell.partition("\n")
        if body := re.sub(r"\A(#?\s*\n)+|(\n#?[ \t]*)+\Z", "", body + "\n"):
            kept.append(f"{marker}\n{body}\n\n")
    return (head + "".join(kept)).rstrip() + "\n"
