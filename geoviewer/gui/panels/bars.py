"""The strips above and below the panels: the toolbar, the banners and the status bar."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QProgressBar, QSizePolicy, QToolButton, QWidget

from geoviewer.export.text import printable
from geoviewer.geo.frames import Floats
from geoviewer.gui import words
from geoviewer.gui.actions import Actions
from geoviewer.gui.state.session import Message
from geoviewer.gui.theme import set_icon
from geoviewer.gui.widgets import STRETCH, ElidedLabel, button, column, frame, label, row, show_text, tool_button
from geoviewer.gui.workbench import Workbench

_ICONS = {"info": "information-outline", "warning": "alert-outline", "error": "alert-circle-outline"}
_VIEWS = "hide_gps", "layers", "plots", "audit", "present"
_FLEETING_MS = 8000


class Toolbar(QFrame):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "toolbar")
        named = "mosaic", "folder", "log", "reset", "hide_gps", "layers", "plots", "audit", "present", "export"
        self.buttons = each = {name: tool_button(actions[name], text=True) for name in named}
        each |= {name: tool_button(actions[name]) for name in ("undo", "redo", "keys")}
        each["locate"] = tool_button(actions["locate"], "primary", text=True)
        set_icon(actions["locate"], "play", "on_accent")
        actions["locate"].setIconVisibleInMenu(False)
        self.search = each["search"] = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.search.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        show_text(self.search)
        self.search.setToolTip("How to search")
        set_icon(self.search, "tune-variant")
        self.search.setMenu(menu := QMenu(self))
        menu.addActions(actions.menus["&Locate"].actions()[4:])
        left = (each[name] for name in ("mosaic", "folder", "log", "locate", "search", "reset"))
        right = (each[name] for name in ("undo", "redo", *_VIEWS, "export", "keys"))
        layout = row(*left, STRETCH, *right, margin=6, spacing=3)
        layout.insertSpacing(3, 10)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_presenting(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Where the names do not fit, the views keep only their icons."""
        for name in _VIEWS:
            show_text(self.buttons[name])
        if self.sizeHint().width() > self.width():
            for name in _VIEWS:
                self.buttons[name].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def set_presenting(self, presenting: bool) -> None:
        for name in ("mosaic", "folder", "log", "search", "undo", "redo", "plots", "audit", "keys"):
            self.buttons[name].setVisible(not presenting)
        self.buttons["reset"].setVisible(presenting)


class Banners(QWidget):
    """Messages that block nothing, one for each topic. Fleeting ones go in `toasts`, which floats over the panels."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[str, Message] = {}
        self._banners: dict[str, QFrame] = {}
        self._layout, self._toast_layout = column(spacing=0), column()
        self._toast_layout.setContentsMargins(0, 3, 0, 0)
        self.toasts = frame(self._toast_layout)
        self.toasts.hide()
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)

    def show_message(self, message: Message) -> None:
        if message == self.messages.get(message.topic):
            return
        self.dismiss(message.topic)
        if not message.text:
            return
        sign, close = QToolButton(), QToolButton()
        sign.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.setToolTip("Dismiss")
        sign.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        set_icon(sign, _ICONS[message.level])
        set_icon(close, "close")
        close.clicked.connect(lambda: self.dismiss(message.topic))
        text = label(printable(message.text), wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(
            sign, text, *(button(name, call, "link") for name, call in message.offers), close, margin=2, spacing=2
        )
        layout.setStretchFactor(text, 1)
        self.messages[message.topic] = message
        self._banners[message.topic] = banner = frame(layout, "toast" if message.fleeting else message.level)
        (self._toast_layout if message.fleeting else self._layout).addWidget(banner)
        if message.fleeting:
            self.toasts.show()
            text.setFixedWidth(min(text.fontMetrics().horizontalAdvance(text.text()) + 8, 420))
            text.setFixedHeight(text.heightForWidth(text.width()) + 8)
            QTimer.singleShot(_FLEETING_MS, banner, close.click)

    def dismiss(self, topic: str) -> None:
        if self.messages.pop(topic, None):
            banner = self._banners.pop(topic)
            banner.hide()
            banner.deleteLater()
            self.toasts.setVisible(any(each.fleeting for each in self.messages.values()))

    def clear(self) -> None:
        for topic in list(self.messages):
            self.dismiss(topic)


class StatusBar(QFrame):
    def __init__(self, bench: Workbench, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._session = bench.session
        self.position, self.saved, self.device, self.task = (
            label(role="small"),
            ElidedLabel("small"),
            label(role="small"),
            label(),
        )
        self.position.setMinimumWidth(170)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(150)
        self.stop = button("Stop", actions["stop"].trigger, "link")
        layout = row(self.saved, self.position, self.task, self._bar, self.stop, self.device, spacing=12)
        layout.setContentsMargins(10, 1, 10, 1)
        layout.setStretchFactor(self.saved, 1)
        self.setLayout(layout)
        self.setFixedHeight(27)
        bench.session.tasks.changed.connect(self._show_task)
        bench.session.reloaded.connect(self._show_saved)
        bench.locating.ready.connect(self._show_device)
        self._show_task()

    def show_position(self, en: Floats) -> None:
        self.position.setText(words.position(self._session.frame.point(en)))

    def _show_device(self, name: str) -> None:
        self.device.setText(f"Weights loaded · {name}")

    def _show_saved(self) -> None:
        path, is_sample = self._session.path, bool(self._session.info.credit)
        if not self._session.store.is_autosave(path):
            self.saved.setText(printable(f"Saved as you work, in {path}") if path else "")
        elif is_sample:
            self.saved.setText("A sample is kept only if you review or save it")
        else:
            self.saved.setText("Saved as you work, among your recent projects")

    def _show_task(self) -> None:
        progress = self._session.tasks.newest
        for widget in (self.task, self._bar, self.stop):
            widget.setVisible(progress is not None)
        if progress:
            self.task.setText(
                printable(progress.task) + (f" · {progress.done:,} of {progress.total:,}" if progress.total else "…")
            )
            self._bar.setRange(0, progress.total)
            self._bar.setValue(progress.done)
