package io.github.ulda4j.examples.notes.browser;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.openqa.selenium.Keys;
import org.openqa.selenium.bidi.browsingcontext.BrowsingContext;
import org.openqa.selenium.bidi.module.LogInspector;
import org.openqa.selenium.bidi.module.Network;
import org.openqa.selenium.firefox.FirefoxDriver;
import org.openqa.selenium.firefox.FirefoxOptions;
import org.openqa.selenium.firefox.GeckoDriverService;
import org.openqa.selenium.interactions.Actions;

/** Firefox from PATH. The requests that it reports do not include WebSockets. */
final class Firefox extends Browser<FirefoxDriver> {
  private final BlockingQueue<String> requests = new LinkedBlockingQueue<>();
  private final BlockingQueue<String> errors = new LinkedBlockingQueue<>();

  Firefox(Path downloads) {
    super(launch(downloads));
    new Network(driver).onBeforeRequestSent(sent -> requests.add(sent.getRequest().getUrl()));
    new LogInspector(driver).onJavaScriptException(error -> errors.add(error.getText()));
  }

  private static FirefoxDriver launch(Path downloads) {
    FirefoxOptions options =
        new FirefoxOptions()
            .setBinary(Programs.find("firefox-esr", "firefox").toPath())
            .enableBiDi()
            .addArguments("--headless", "--width=1280", "--height=900")
            .addPreference("browser.download.folderList", 2)
            .addPreference("browser.download.dir", downloads.toString())
            .addPreference("browser.download.alwaysOpenPanel", false)
            .addPreference("network.dns.disabled", true)
            .addPreference("network.proxy.type", 0)
            .addPreference("network.captive-portal-service.enabled", false)
            .addPreference("network.connectivity-service.enabled", false);
    options.setAcceptInsecureCerts(true);
    return new FirefoxDriver(
        new GeckoDriverService.Builder()
            .usingDriverExecutable(Programs.find("geckodriver"))
            .build(),
        options);
  }

  @Override
  List<String> requests() {
    return drain(requests);
  }

  @Override
  List<String> errors() {
    return drain(errors).stream().filter(error -> !error.contains("/socket.io/?")).toList();
  }

  @Override
  void insert(String text) {
    new Actions(driver).sendKeys(text.replace('\n', Keys.RETURN.charAt(0))).perform();
  }

  @Override
  void resize(int width, int height) {
    new BrowsingContext(driver, driver.getWindowHandle()).setViewport(width, height);
  }

  private static List<String> drain(BlockingQueue<String> queue) {
    List<String> drained = new ArrayList<>();
    queue.drainTo(drained);
    return drained;
  }
}
