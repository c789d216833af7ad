import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from tests.gui.user import Script, Site, User


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def arrive(qtbot, tmp_path, script, caplog):
    """Opens a window. An error that the window did not foresee fails the test."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    users = []

    def arrive(make_locator=lambda *_: script):
        users.append(User(qtbot, tmp_path / "home", make_locator))
        return users[-1]

    yield arrive
    script.release()
    for user in users:
        assert user.quit()
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    unforeseen = [record.exc_info[1] for record in caplog.get_records("call") if record.exc_info]
    assert unforeseen in ([], [script.error])


@pytest.fixture
def user(arrive):
    return arrive()


@pytest.fixture
def site(tmp_path):
    return Site.write(tmp_path)


@pytest.fixture
def loaded(user, site):
    user.drop(site.mosaic, site.photos, site.log)
    return user


@pytest.fixture
def located(loaded):
    loaded.click(loaded.window.toolbar.buttons["locate"])
    return loaded
