package io.github.ulda4j.examples.notes.browser;

import java.nio.file.Path;
import java.util.List;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.remote.RemoteWebDriver;

/** A headless browser. What WebDriver has no command for is done in each browser's own way. */
abstract class Browser<D extends RemoteWebDriver> implements AutoCloseable {
  final D driver;
  private final String firstWindow;

  Browser(D driver) {
    this.driver = driver;
    this.firstWindow = driver.getWindowHandle();
  }

  /** Starts the browser that {@code -Dnotes.browser} names. */
  static Browser<?> start(Path downloads) {
    String name = System.getProperty("notes.browser", "chromium");
    return switch (name) {
      case "chromium" -> new Chromium(downloads);
      case "firefox" -> new Firefox(downloads);
      default ->
          throw new IllegalArgumentException("notes.browser must be chromium or firefox: " + name);
    };
  }

  Page open(String url) {
    driver.switchTo().window(firstWindow).switchTo().newWindow(WindowType.WINDOW).get(url);
    return new Page(this);
  }

  final void closePages() {
    for (String window : driver.getWindowHandles()) {
      if (!window.equals(firstWindow)) {
        driver.switchTo().window(window).close();
      }
    }
    driver.switchTo().window(firstWindow);
  }

  /** Returns every address that a page has asked for since the last call. */
  abstract List<String> requests();

  /** Returns the errors that pages have logged since the last call, other than lost connections. */
  abstract List<String> errors();

  /** Enters text at the caret of the current window. */
  abstract void insert(String text);

  /** Gives the page in the current window this size. */
  abstract void resize(int width, int height);

  @Override
  public final void close() {
    driver.quit();
  }
}
