"""The one folder whose files may be read and written, for `--files`."""

from pathlib import Path, PurePosixPath

from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotFound, did_you_mean, shorten


def given_path(name: str) -> PurePosixPath:
    """For taking a caller's path apart, whichever way its slashes lean."""
    return PurePosixPath(name.replace("\\", "/"))


class Folder:
    def __init__(self, root: Path | None) -> None:
        if root is None:
            raise NotAllowed(
                "Local files are off. Start the server or command with --files DIR (or set NOTION_TASKS_FILES) "
                "to allow reading and writing under that folder."
            )
        self.root = root.expanduser().resolve()

    def locate(self, name: str) -> Path:
        """The real path of a name, relative or absolute, once links and `..` have been followed."""
        try:
            path = (self.root / name).resolve()
        except (OSError, ValueError, RuntimeError):
            raise InvalidInput(f"{shorten(name)!r} is not a usable file name.") from None
        if not path.is_relative_to(self.root):
            raise NotAllowed(f'"{shorten(name, 120)}" is outside the folder allowed by --files, {self.root}.')
        return path

    def folders_above(self, name: str) -> list[Path]:
        """From the one that holds a file up to the root."""
        return [above for above in self.locate(name).parents if above.is_relative_to(self.root)]

    def read(self, name: str, max_bytes: int) -> bytes:
        path = self.locate(name)
        try:
            if path.is_dir():
                raise InvalidInput(f'"{shorten(name, 120)}" is a folder. importPages takes a whole folder.')
            if not path.is_file():
                inside = path.parent.is_dir() and path != self.root
                hint = did_you_mean(path.name, [entry.name for entry in path.parent.iterdir()] if inside else [])
                raise NotFound(f'There is no file "{shorten(name, 120)}" in {self.root}.{hint}')
            if (size := path.stat().st_size) > max_bytes:
                raise InvalidInput(f'"{name}" is {size / 2**20:.0f} MiB; the limit is {max_bytes / 2**20:.0f} MiB.')
            return path.read_bytes()
        except OSError as error:
            raise InvalidInput(f'"{shorten(name, 120)}" cannot be read: {error.strerror}.') from None
