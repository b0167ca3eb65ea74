package io.github.ulda4j.testkit;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.InMemoryStorage;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives each test a real server of its own, on a free loopback port.
 *
 * <pre>{@code
 * class NotesTest {
 *   @RegisterExtension
 *   final UldaServerExtension ulda = new UldaServerExtension(server -> server.accessPolicy(quota));
 *
 *   @Test
 *   void aNoteCanBeReadBack() {
 *     UldaClient client = ulda.connect();
 *     OwnedRecord note = client.create(OwnedRecord.random());
 *     assertThat(client.read(note.id())).containsExactly(note.current());
 *   }
 * }
 * }</pre>
 *
 * <p>The server starts when the test first uses it, and has in-memory storage unless the settings
 * name another. After the test, the extension closes the clients that it made, fails the test
 * unless every budget then returns to zero, and stops the server.
 */
public final class UldaServerExtension implements AfterEachCallback {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Duration SETTLING = Duration.ofSeconds(15);

  private final Consumer<UldaServerBuilder> settings;
  private final List<UldaClient> clients = new ArrayList<>();
  private @Nullable UldaServer server;

  /** Uses the default settings. */
  public UldaServerExtension() {
    this(builder -> {});
  }

  /**
   * Uses the same settings for every test.
   *
   * @param settings called on the builder of each server
   */
  public UldaServerExtension(Consumer<UldaServerBuilder> settings) {
    this.settings = settings;
  }

  /**
   * Starts this test's server with further settings.
   *
   * @param moreSettings called on the builder after the extension's own
   * @return the server
   * @throws IllegalStateException if this test has used the server already
   */
  public synchronized UldaServer start(Consumer<UldaServerBuilder> moreSettings) {
    if (server != null) {
      throw new IllegalStateException("the server is running already; call start before its use");
    }
    UldaServerBuilder builder = UldaServer.builder();
    settings.andThen(moreSettings).accept(builder);
    try {
      builder.storage(new InMemoryStorage());
    } catch (IllegalStateException expected) {
      // The settings have chosen the storage.
    }
    server = builder.build().listen(LOOPBACK, 0);
    return server;
  }

  /**
   * Gives this test's server, and starts it if need be.
   *
   * @return the server
   */
  public synchronized UldaServer server() {
    return server == null ? start(builder -> {}) : server;
  }

  /**
   * Tells where the server listens.
   *
   * @return an address like {@code http://127.0.0.1:40123}
   */
  public URI uri() {
    return URI.create("http://" + LOOPBACK + ":" + server().port());
  }

  /**
   * Connects a client over WebSocket.
   *
   * @return the client, which is closed after the test
   */
  public UldaClient connect() {
    return client().connect();
  }

  /**
   * Begins the settings of a client.
   *
   * @return a builder whose clients are closed after the test
   */
  public ClientBuilder client() {
    return new ClientBuilder(uri(), this::closeLater);
  }

  private synchronized void closeLater(UldaClient client) {
    clients.add(client);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    finish(SETTLING);
  }

  synchronized void finish(Duration patience) {
    UldaServer running = server;
    if (running == null) {
      return;
    }
    try {
      clients.forEach(UldaClient::close);
      if (!Waits.until(patience, () -> inUse(running).findAny().isEmpty())) {
        throw new AssertionError(
            "budgets are still in use after the test; is a client of your own open, or a call"
                + " held? "
                + inUse(running).toList());
      }
    } finally {
      clients.clear();
      server = null;
      running.closeNow();
    }
  }

  private static Stream<Map.Entry<Limit, Usage>> inUse(UldaServer server) {
    return server.usage().entrySet().stream().filter(budget -> budget.getValue().used() != 0);
  }
}
