package io.github.ulda4j.examples.notes.browser;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.json.JSONObject;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/** Headless Chromium from PATH. Given both programs, Selenium looks for and downloads nothing. */
final class Chromium implements AutoCloseable {
  private final ChromeDriver driver;
  private final String firstWindow;

  Chromium(Path downloads) {
    LoggingPreferences logs = new LoggingPreferences();
    logs.enable(LogType.PERFORMANCE, Level.ALL);
    logs.enable(LogType.BROWSER, Level.SEVERE);
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(onPath("chromium"))
            .setExperimentalOption(
                "prefs", Map.of("download.default_directory", downloads.toString()))
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1280,900");
    if (new UnixSystem().getUid() == 0) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability(ChromeOptions.LOGGING_PREFS, logs);
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build(),
            options);
    firstWindow = driver.getWindowHandle();
    requests();
  }

  Page open(String url) {
    driver.switchTo().window(firstWindow).switchTo().newWindow(WindowType.WINDOW).get(url);
    return new Page(driver);
  }

  void closePages() {
    for (String window : driver.getWindowHandles()) {
      if (!window.equals(firstWindow)) {
        driver.switchTo().window(window).close();
      }
    }
    driver.switchTo().window(firstWindow);
  }

  /** Returns every address that a page has asked for since the last call, WebSockets included. */
  List<String> requests() {
    return log(LogType.PERFORMANCE)
        .filter(line -> line.contains("requestWillBeSent\"") || line.contains("webSocketCreated"))
        .map(line -> new JSONObject(line).getJSONObject("message").getJSONObject("params"))
        .map(params -> params.optJSONObject("request", params).getString("url"))
        .toList();
  }

  /** Returns the errors and policy violations since the last call, other than lost connections. */
  List<String> errors() {
    return log(LogType.BROWSER).filter(line -> !line.contains("/socket.io/?")).toList();
  }

  @Override
  public void close() {
    driver.quit();
  }

  private Stream<String> log(String type) {
    return driver.manage().logs().get(type).getAll().stream().map(LogEntry::getMessage);
  }

  private static File onPath(String program) {
    return Stream.of(
            Objects.requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator))
        .map(directory -> Path.of(directory, program))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(program + " is not on PATH"))
        .toFile();
  }
}
