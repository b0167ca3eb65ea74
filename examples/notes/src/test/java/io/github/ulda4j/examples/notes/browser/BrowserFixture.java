package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.examples.notes.NotesApp;
import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.testkit.FaultyStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.eclipse.jetty.server.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a server and a new notebook, and checks what its pages asked for and logged. */
abstract class BrowserFixture {
  private static final boolean HTTPS = Boolean.getBoolean("notes.https");

  @TempDir static Path downloads;
  static Browser<?> browser;

  @TempDir Path data;
  @TempDir Path files;
  FaultyStorage storage;
  Server server;
  Page first;
  Relay relay;
  int port;
  private HttpsProxy proxy;

  @BeforeAll
  static void startBrowser() {
    browser = Browser.start(downloads);
  }

  @AfterAll
  static void stopBrowser() {
    browser.close();
  }

  @BeforeEach
  void openNotebook(@TempDir Path proxyFiles) throws Exception {
    startServer();
    if (HTTPS) {
      proxy = new HttpsProxy(port, proxyFiles);
    }
    relay = new Relay(publicPort());
    first = browser.open(address()).awaitSaved();
  }

  @AfterEach
  void pagesAskedOnlyTheirServerAndLoggedNoError() throws Exception {
    List<String> errors = browser.errors();
    browser.closePages();
    relay.close();
    if (HTTPS) {
      proxy.close();
    }
    server.stop();
    String ports = "(" + publicPort() + "|" + relay.port() + ")";
    assertThat(browser.requests())
        .anyMatch(url -> url.endsWith("/lib/libraries.js"))
        .allMatch(url -> url.matches("(http|ws)s?://127\\.0\\.0\\.1:" + ports + "/.*"));
    assertThat(errors).isEmpty();
  }

  /** Starts the server, on the same port and data as before if it has run already. */
  final void startServer() throws Exception {
    storage = FaultyStorage.wrap(SqliteStorage.open(data));
    server = NotesApp.start("127.0.0.1", port, () -> storage);
    port = server.getURI().getPort();
  }

  /** Returns the page's address, which with {@code -Dnotes.https} is the proxy's. */
  final String address() {
    return (HTTPS ? "https" : "http") + "://127.0.0.1:" + publicPort() + "/";
  }

  private int publicPort() {
    return HTTPS ? proxy.port() : port;
  }

  final Page anotherWindow() {
    return browser.open(first.link()).awaitSaved();
  }

  final Page anotherWindowBehindTheRelay() {
    return browser.open(first.link().replace(":" + publicPort(), ":" + relay.port())).awaitSaved();
  }

  final void bothShow(String text, Page second) {
    first.awaitText(text).awaitSaved();
    second.awaitText(text).awaitSaved();
  }

  final Path file(String name, int size) throws IOException {
    byte[] content = new byte[size];
    new Random(size).nextBytes(content);
    return Files.write(files.resolve(name), content);
  }

  /** Downloads a file of the open note, and compares it with the one that was attached. */
  static void assertDownloads(Page page, Path original) throws IOException {
    String name = original.getFileName().toString();
    page.click("li:has([aria-label='Delete " + name + "']) .download");
    eventually(() -> assertThat(downloads.resolve(name)).hasSize(Files.size(original)));
    assertThat(Files.mismatch(downloads.resolve(name), original)).isEqualTo(-1);
  }

  /** Returns the IDs in a page's side panel: the catalog's, then each note's and its files'. */
  static long[] ids(Page page) {
    return page.texts("#records .id").stream().mapToLong(Long::parseLong).toArray();
  }
}
