"""Firefox and WebKit as a system ships them. Playwright drives only its own builds of these.

The drivers are started here and reached as remote ones, so Selenium never downloads anything.
"""

import shutil
import subprocess
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementReferenceException,
)
from selenium.webdriver.common.options import ArgOptions
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.file_detector import UselessFileDetector
from selenium.webdriver.remote.remote_connection import RemoteConnection
from selenium.webdriver.support.wait import WebDriverWait

from tests.resources import missing
from tests.servers import Server

PATIENCE_S = 240
NOT_YET = (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementReferenceException,
)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


@contextmanager
def firefox(home):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox", "firefox-esr")
    options.add_argument("-headless")
    command = [program("geckodriver"), "--port={port}", "--websocket-port=0"]
    with session(home, [*command, f"--profile-root={home}"], options) as page:
        yield page


@contextmanager
def webkit(home):
    """WebKitGTK has no headless mode, so it gets a display of its own."""
    driver = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1600x1200x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            display = [f"DISPLAY=:{int(screen.stdout.readline())}", "GDK_BACKEND=x11"]
            with session(home, [*display, driver, "--port={port}"], ArgOptions()) as page:
                yield page
        finally:
            screen.terminate()


@contextmanager
def session(home, command, options):
    """The browser is the driver's child, and ends with it."""
    with Server(home, ["env", f"HOME={home}", *command]) as server:
        config = ClientConfig(server.url.rstrip("/"), keep_alive=False, timeout=PATIENCE_S)
        driver = webdriver.Remote(RemoteConnection(client_config=config), options=options)
        driver.file_detector = UselessFileDetector()  # The browser reads files where they are.
        driver.set_script_timeout(PATIENCE_S)
        frame = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        driver.set_window_size(1440 + frame[0], 900 + frame[1])
        try:
            yield Page(driver)
        except Exception as error:
            driver.save_screenshot(picture := home / "failure.png")
            error.add_note(f"The page as it was: {picture}")
            raise


class Page:
    """What a user does, each step waiting until the page allows it."""

    def __init__(self, driver):
        self.driver = driver

    def until(self, attempt, what):
        return WebDriverWait(self.driver, PATIENCE_S, 0.2, NOT_YET).until(attempt, what)

    def value(self, expression, *arguments):
        """Wait until a JavaScript expression is truthy, and return it."""
        script = f"return {expression}"
        return self.until(lambda it: it.execute_script(script, *arguments), f"{script} {arguments}")

    def find(self, selector, words=""):
        return self.value(
            """[...document.querySelectorAll(arguments[0])]
                .find(it => it.textContent.includes(arguments[1]))""",
            selector,
            words,
        )

    def click(self, selector, words=""):
        self.until(lambda _: self.find(selector, words).click() or True, f"{selector} {words}")

    def box(self, selector, index=0):
        return self.value(
            """document.querySelectorAll(arguments[0])[arguments[1]]
                ?.getBoundingClientRect().toJSON()""",
            selector,
            index,
        )

    def drag(self, *points):
        """Press the mouse at the first point and release it at the last. One point is a click."""
        actions = webdriver.ActionChains(self.driver, duration=0)
        mouse = actions.w3c_actions.pointer_action
        mouse.move_to_location(*map(round, points[0])).pointer_down()
        for point in points[1:]:
            mouse.move_to_location(*map(round, point))
        mouse.pointer_up()
        actions.perform()

    def press(self, key, held=None):
        actions = webdriver.ActionChains(self.driver)
        keys = (
            actions.key_down(held).send_keys(key).key_up(held) if held else actions.send_keys(key)
        )
        keys.perform()
