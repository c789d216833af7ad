"""What the window remembers between runs, in one file of the user's data folder."""

from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

_MOST_RECENT = 10


class Preferences(QSettings):
    def __init__(self, home: Path) -> None:
        super().__init__(str(home / "window.ini"), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return str(self.value("theme", "system"))

    def folder(self, purpose: str) -> Path:
        """Where a file dialog starts. Outputs have their own, so that they are not offered a place among the inputs."""
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        return Path(str(self.value(f"folders/{purpose}", documents)))

    def recent(self) -> list[tuple[str, Path]]:
        """Titles and paths, newest first."""
        projects = []
        for index in range(self.beginReadArray("recent")):
            self.setArrayIndex(index)
            projects.append((str(self.value("title")), Path(str(self.value("path")))))
        self.endArray()
        return projects

    def remember(self, title: str, path: Path) -> None:
        self._write([(title, path), *(each for each in self.recent() if each[1] != path)])

    def forget(self, path: Path) -> None:
        self._write([each for each in self.recent() if each[1] != path])

    def _write(self, projects: list[tuple[str, Path]]) -> None:
        self.beginWriteArray("recent", len(projects[:_MOST_RECENT]))
        for index, (title, path) in enumerate(projects[:_MOST_RECENT]):
            self.setArrayIndex(index)
            self.setValue("title", title)
            self.setValue("path", str(path))
        self.endArray()
