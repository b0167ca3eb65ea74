package io.github.ulda4j.examples.notes.browser;

import com.sun.security.auth.module.UnixSystem;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.json.JSONObject;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/** Chromium from PATH. */
final class Chromium extends Browser<ChromeDriver> {
  Chromium(Path downloads) {
    super(launch(downloads));
    requests();
  }

  private static ChromeDriver launch(Path downloads) {
    LoggingPreferences logs = new LoggingPreferences();
    logs.enable(LogType.PERFORMANCE, Level.ALL);
    logs.enable(LogType.BROWSER, Level.SEVERE);
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Programs.find("chromium"))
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
    options.setAcceptInsecureCerts(true);
    return new ChromeDriver(
        new ChromeDriverService.Builder()
            .usingDriverExecutable(Programs.find("chromedriver"))
            .build(),
        options);
  }

  @Override
  Page open(String url) {
    // Each window stands for a device of its own, so none loses the focus to another.
    return super.open(url).devTools("Emulation.setFocusEmulationEnabled", Map.of("enabled", true));
  }

  @Override
  List<String> requests() {
    return log(LogType.PERFORMANCE)
        .filter(line -> line.contains("requestWillBeSent\"") || line.contains("webSocketCreated"))
        .map(line -> new JSONObject(line).getJSONObject("message").getJSONObject("params"))
        .map(params -> params.optJSONObject("request", params).getString("url"))
        .toList();
  }

  @Override
  List<String> errors() {
    return log(LogType.BROWSER).filter(line -> !line.contains("/socket.io/?")).toList();
  }

  @Override
  void insert(String text) {
    driver.executeCdpCommand("Input.insertText", Map.of("text", text));
  }

  @Override
  void resize(int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1.5, "mobile", false));
  }

  private Stream<String> log(String type) {
    return driver.manage().logs().get(type).getAll().stream().map(LogEntry::getMessage);
  }
}
