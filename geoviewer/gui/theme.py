"""Light and dark looks: the colours, the style sheet and the icons."""

import json
import sys
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from geoviewer.geo.paths import RESOURCES

_ICON_PX = 40
_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "panel": (_Role.Base, _Role.ToolTipBase),
    "raised": (_Role.Button, _Role.AlternateBase),
    "border": (_Role.Mid,),
    "map": (_Role.Dark,),
    "selected": (_Role.Midlight,),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
}


def colour(name: str) -> QColor:
    """A colour of the present theme, by its name in themes.toml."""
    return QApplication.palette().color(QPalette.ColorGroup.Active, _ROLES[name][0])


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "geoviewer.svg"))


@cache
def _icon_font() -> tuple[QFont, dict[str, str]]:
    """QtAwesome's own copy. Importing that package would add a quarter of a second to the start."""
    spec = find_spec("qtawesome")
    assert spec and spec.origin
    fonts = Path(spec.origin).with_name("fonts")
    added = QFontDatabase.addApplicationFont(str(next(fonts.glob("materialdesignicons6*.ttf"))))
    font = QFont(QFontDatabase.applicationFontFamilies(added))
    font.setPixelSize(_ICON_PX * 9 // 10)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font, json.loads(next(fonts.glob("materialdesignicons6*.json")).read_bytes())


def icon(name: str, tint: str | QColor = "text") -> QIcon:
    """A Material Design icon."""
    result, (font, codes) = QIcon(), _icon_font()
    ink = colour(tint) if isinstance(tint, str) else tint
    faded = colour("muted")
    faded.setAlpha(120)
    for mode, state, shade in (
        (QIcon.Mode.Normal, QIcon.State.Off, ink),
        (QIcon.Mode.Normal, QIcon.State.On, colour("accent") if tint == "text" else ink),
        (QIcon.Mode.Disabled, QIcon.State.Off, faded),
    ):
        pixmap = QPixmap(_ICON_PX, _ICON_PX)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setFont(font)
            painter.setPen(shade)
            painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
        result.addPixmap(pixmap, mode, state)
    return result


def set_icon(owner: QAction | QAbstractButton, name: str, tint: str = "text") -> None:
    """Give an icon that follows the theme."""
    owner.setProperty("themed_icon", f"{name} {tint}")
    owner.setIcon(icon(name, tint))


def apply_theme(name: str, window: QWidget | None = None) -> None:
    """Set the look of the whole application, and tint `window`'s icons again."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if name not in ("light", "dark"):
        name = "dark" if app.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    if app.property("theme") == name:
        return
    app.setProperty("theme", name)
    styles = RESOURCES / "styles"
    colours = tomllib.loads((styles / "themes.toml").read_text("utf-8"))[name]
    palette = QPalette(QColor(colours["raised"]), QColor(colours["window"]))
    for key, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[key]))
    if not app.styleSheet():
        app.setStyle("Fusion")
        font = app.font()
        if sys.platform == "linux":  # DejaVu Sans, the last resort there, is too wide for the panels
            font.setFamilies(["Inter", "Noto Sans", "Cantarell", "Liberation Sans", font.family()])
        font.setPixelSize(13)
        app.setFont(font)
    app.setPalette(palette)
    sheet = Template((styles / "window.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(colours, icons=(RESOURCES / "icons").as_posix()))
    if window:
        owners: list[QAction | QAbstractButton] = [*window.findChildren(QAction), *window.findChildren(QAbstractButton)]
        for owner in owners:
            if themed := owner.property("themed_icon"):
                owner.setIcon(icon(*themed.split()))
