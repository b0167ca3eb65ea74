package io.github.ulda4j.examples.notes.browser;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.remote.RemoteWebDriver;

/** One window of the notebook, as its user works it. */
final class Page {
  /** Firefox fetches a module anew for a test's script, so the window keeps it for when offline. */
  private static final String LIBRARIES = "window.libraries ??= await import('/lib/libraries.js');";

  /** A script's first lines, which name CodeMirror's view {@code editor}, if there is one. */
  static final String EDITOR =
      LIBRARIES
          + """
      const { shadowRoot } = document.querySelector('#text');
      const editor = shadowRoot && libraries.EditorView.findFromDOM(shadowRoot);
      """;

  private final Browser<?> browser;
  private final RemoteWebDriver driver;
  private final String window;

  Page(Browser<?> browser) {
    this.browser = browser;
    this.driver = browser.driver;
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

  Page visit(String url) {
    front().get(url);
    return this;
  }

  void close() {
    front().close();
  }

  Page doubleClick(String selector) {
    new Actions(driver).doubleClick(find(selector)).perform();
    return this;
  }

  Page choose(String title) {
    front().findElement(By.xpath("//nav//strong[.='" + title + "']")).click();
    return this;
  }

  Page click(String selector) {
    find(selector).click();
    return this;
  }

  Page addNote(String text) {
    return click("#new").insert(text).awaitSaved();
  }

  Page deleteNote() {
    return click("#delete").click("#confirm .danger");
  }

  /** Types at the end of the open note. */
  Page type(String text) {
    return press(Keys.chord(Keys.CONTROL, Keys.END) + text);
  }

  Page typeAtStart(String text) {
    return press(Keys.chord(Keys.CONTROL, Keys.HOME) + text);
  }

  /** Presses keys and chords at the caret. Sending them to the element would move the caret. */
  Page press(String keys) {
    run(EDITOR + "editor.focus()");
    return keys(keys);
  }

  /** Presses keys and chords wherever the focus is. */
  Page keys(CharSequence keys) {
    Actions actions = new Actions(front());
    for (String key : keys.toString().replace('\n', Keys.ENTER.charAt(0)).split("")) {
      if (key.contentEquals(Keys.CONTROL) || key.contentEquals(Keys.SHIFT)) {
        actions.keyDown(key);
      } else if (key.contentEquals(Keys.NULL)) {
        actions.keyUp(Keys.CONTROL).keyUp(Keys.SHIFT);
      } else {
        actions.sendKeys(key);
      }
    }
    actions.perform();
    return this;
  }

  /** Enters text in one piece, as an input method does when it ends a composition. */
  Page insert(String text) {
    front();
    browser.insert(text);
    return this;
  }

  /** Shows an input method's unfinished text. */
  Page compose(String text) {
    return devTools(
        "Input.imeSetComposition",
        Map.of("text", text, "selectionStart", text.length(), "selectionEnd", text.length()));
  }

  /** Adds text at the end, in one change and without the time that the keyboard would take. */
  Page paste(String text) {
    run(
        EDITOR
            + "editor.dispatch({ changes: { from: editor.state.doc.length, insert: arguments[0] } })",
        text);
    return this;
  }

  Page awaitLength(long length) {
    eventually(() -> assertThat(run(EDITOR + "return editor?.state.doc.length")).isEqualTo(length));
    return this;
  }

  /** Returns all that the outboxes of this origin hold, with a character for each byte. */
  List<String> outboxes() {
    String script =
        LIBRARIES
            + """
        return (await libraries.idb.values()).map((bytes) => new TextDecoder('latin1').decode(bytes));
        """;
    return ((List<?>) run(script)).stream().map(String.class::cast).toList();
  }

  Page attach(Path... files) {
    find("#picker").sendKeys(Stream.of(files).map(Path::toString).collect(joining("\n")));
    return this;
  }

  /** Drags files from outside the browser, and lets go of them over an element. */
  Page drop(String selector, Path... files) {
    Rectangle box = find(selector).getRect();
    List<String> paths = Stream.of(files).map(Path::toString).toList();
    Map<String, Object> data = Map.of("items", List.of(), "files", paths, "dragOperationsMask", 1);
    for (String type : List.of("dragEnter", "dragOver", "drop")) {
      devTools(
          "Input.dispatchDragEvent",
          Map.of("type", type, "x", box.x + 20, "y", box.y + 10, "data", data));
    }
    return this;
  }

  Page awaitSaved() {
    await("#status", "Saved").run(LIBRARIES);
    return this;
  }

  String text() {
    return (String) run(EDITOR + "return editor?.state.doc.toString()");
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

  /** Waits until one visible element matches, and has these words in its text. */
  Page awaitWords(String selector, String words) {
    eventually(() -> assertThat(texts(selector)).singleElement().asString().contains(words));
    return this;
  }

  List<String> texts(String selector) {
    String script =
        "return [...document.querySelectorAll(arguments[0])]"
            + ".filter((e) => e.checkVisibility()).map((e) => e.textContent)";
    return ((List<?>) run(script, selector)).stream().map(String.class::cast).toList();
  }

  /** Runs the body of an async function, and waits for its result. */
  Object run(String script, Object... arguments) {
    return front().executeScript("return (async () => {" + script + "\n})()", arguments);
  }

  Page resize(int width, int height) {
    front();
    browser.resize(width, height);
    return this;
  }

  Page colorScheme(String scheme) {
    return devTools(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
  }

  void screenshot(String name) throws IOException {
    Path directory = Files.createDirectories(Path.of("target", "screenshots"));
    Files.write(directory.resolve(name + ".png"), front().getScreenshotAs(OutputType.BYTES));
  }

  /** For tests that are {@link ChromiumOnly}. */
  Page devTools(String command, Map<String, Object> parameters) {
    ((ChromeDriver) front()).executeCdpCommand(command, parameters);
    return this;
  }

  private WebElement find(String selector) {
    return front().findElement(By.cssSelector(selector));
  }

  private RemoteWebDriver front() {
    driver.switchTo().window(window);
    return driver;
  }
}
