package io.github.ulda4j.examples.notes.browser;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** One window of the notebook, as its user works it. */
final class Page {
  private final ChromeDriver driver;
  private final String window;

  Page(ChromeDriver driver) {
    this.driver = driver;
    this.window = driver.getWindowHandle();
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(assertion);
  }

  String link() {
    return front().getCurrentUrl();
  }

  Page reload() {
    front().navigate().refresh();
    return this;
  }

  Page click(String selector) {
    find(selector).click();
    return this;
  }

  Page addNote(String text) {
    return click("#new").type(text).awaitSaved();
  }

  Page deleteNote() {
    return click("#delete").click("#confirm .danger");
  }

  /** Types at the end of the open note. */
  Page type(String text) {
    find("#text").sendKeys(Keys.chord(Keys.CONTROL, Keys.END), text);
    return this;
  }

  Page typeAtStart(String text) {
    find("#text").sendKeys(Keys.chord(Keys.CONTROL, Keys.HOME), text);
    return this;
  }

  Page attach(Path file) {
    find("#picker").sendKeys(file.toString());
    return this;
  }

  Page awaitSaved() {
    return await("#status", "Saved");
  }

  String text() {
    return find("#text").getDomProperty("value");
  }

  Page awaitText(String text) {
    eventually(() -> assertThat(text()).isEqualTo(text));
    return this;
  }

  /** Waits until the visible elements that match have exactly these texts. */
  Page await(String selector, String... texts) {
    eventually(() -> assertThat(texts(selector)).containsExactly(texts));
    return this;
  }

  List<String> texts(String selector) {
    String script =
        "return [...document.querySelectorAll(arguments[0])]"
            + ".filter((e) => e.checkVisibility()).map((e) => e.textContent)";
    return ((List<?>) run(script, selector)).stream().map(String.class::cast).toList();
  }

  /** Runs a function body, and waits for the promise that it may return. */
  Object run(String script, Object... arguments) {
    return front().executeScript(script, arguments);
  }

  void screenshot(String name, int width, int height, String scheme) throws IOException {
    front()
        .executeCdpCommand(
            "Emulation.setDeviceMetricsOverride",
            Map.of("width", width, "height", height, "deviceScaleFactor", 1.5, "mobile", false));
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    Path directory = Files.createDirectories(Path.of("target", "screenshots"));
    Files.write(directory.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
  }

  private WebElement find(String selector) {
    return front().findElement(By.cssSelector(selector));
  }

  private ChromeDriver front() {
    driver.switchTo().window(window);
    return driver;
  }
}
