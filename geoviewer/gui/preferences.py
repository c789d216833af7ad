"""What the window remembers between runs, in one file of the user's data folder."""

from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

_MOST_RECENT = 20


class Preferences(QSettings):
    def __init__(self, home: Path) -> None:
        super().__init__(str(home / "window.ini"), QSettings.Format.IniFormat)
        self._home = home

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
        # Only our own folder is looked in, as another disk may be slow or away.
        return [(title, path) for title, path in projects if not path.is_relative_to(self._home) or path.exists()]

    def remember(self, title: str, path: Path) -> None:
        projects = [(title, path), *(each for each in self.recent() if each[1] != path)][:_MOST_RECENT]
        self.beginWriteArray("recent", len(projects))
        for index, each in enumerate(projects):
            self.setArrayIndex(index)
            self.setValue("title", each[0])
            self.setValue("path", str(each[1]))
        self.endArray()
