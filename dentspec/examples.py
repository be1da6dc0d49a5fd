"""The specs that ship with dentspec, and their simulated data."""

from importlib.resources import files


def example_files() -> dict[str, str]:
    shipped = sorted((files("dentspec") / "specs").iterdir(), key=lambda file: file.name)
    return {file.name: file.read_text(encoding="utf-8") for file in shipped if file.name.endswith((".dspec", ".csv"))}


def catalogue() -> str:
    """Each spec's name, with the comment on its first line."""
    specs = {
        name: text.partition("\n")[0].lstrip("# ") for name, text in example_files().items() if name.endswith(".dspec")
    }
    width = max(map(len, specs))
    return "".join(f"{name:<{width}}  {about}\n" for name, about in specs.items())
