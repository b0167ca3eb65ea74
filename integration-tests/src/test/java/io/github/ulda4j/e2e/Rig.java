package io.github.ulda4j.e2e;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A server for one test, whose storage can be held or failed and whose log and close reasons can be
 * read. Afterwards every budget must be at zero, and neither Jetty nor the server may have logged a
 * fault of its own.
 */
final class Rig implements BeforeEachCallback, AfterEachCallback {
  static final Duration PATIENCE = Duration.ofSeconds(30);
  static final int MIB = 1 << 20;

  private final UldaServerExtension ulda = new UldaServerExtension();
  private final List<CloseReason> closes = new CopyOnWriteArrayList<>();
  private ServerObserver observer =
      new ServerObserver() {
        @Override
        public void connectionClosed(CloseReason reason) {
          closes.add(reason);
        }
      };
  private final List<AutoCloseable> sockets = new CopyOnWriteArrayList<>();
  private final ExecutorService background = Executors.newCachedThreadPool();
  private final List<Consumer<UldaServerBuilder>> settings = new ArrayList<>();

  /** The records themselves, past the faults. */
  final InMemoryStorage records = new InMemoryStorage();

  /** A test may replace it until the server starts. */
  FaultyStorage storage = FaultyStorage.wrap(records);

  CapturedLog log;
  private UldaServer server;

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .dontCatchUncaughtExceptions()
        .untilAsserted(assertion);
  }

  static <T> T outcome(Future<T> future) throws Exception {
    return future.get(PATIENCE.toSeconds(), SECONDS);
  }

  Rig with(Consumer<UldaServerBuilder> setting) {
    assertThat(server).as("settings come before the server's first use").isNull();
    settings.add(setting);
    return this;
  }

  /** Adds an observer after the rig's own. */
  Rig with(ServerObserver added) {
    observer = observer.and(added);
    return this;
  }

  Rig with(Limit limit, long value) {
    return with(builder -> builder.limit(limit, value));
  }

  Rig with(Timeout timeout, long millis) {
    return with(builder -> builder.timeout(timeout, Duration.ofMillis(millis)));
  }

  synchronized UldaServer server() {
    if (server == null) {
      server =
          ulda.start(
              builder -> {
                builder.storage(storage).observer(observer);
                settings.forEach(setting -> setting.accept(builder));
              });
    }
    return server;
  }

  /** Puts a record straight into storage, so that nobody watches it. */
  OwnedRecord stored(int payloadLength) {
    OwnedRecord record = OwnedRecord.random(payloadLength);
    Entry first = record.current();
    record.created(records.create(List.of(new NewResource(first.witness(), first.payload())))[0]);
    return record;
  }

  OwnedRecord stored() {
    return stored(16);
  }

  List<OwnedRecord> storedMany(int count) {
    return Stream.generate(this::stored).limit(count).toList();
  }

  ClientBuilder clientBuilder() {
    server();
    return ulda.client();
  }

  UldaClient client() {
    return clientBuilder().connect();
  }

  UldaClient client(Transport transport) {
    return clientBuilder().transport(transport).connect();
  }

  UldaClient watcher(OwnedRecord record) {
    UldaClient watcher = client();
    watcher.read(record.id());
    return watcher;
  }

  HttpSocket http() throws IOException {
    return closeLater(new HttpSocket(server().port()));
  }

  /** Asks for a WebSocket, and reads no frame. */
  RawWebSocket requestWebSocket(String query, String... headers) throws IOException {
    return closeLater(new RawWebSocket(server().port(), query, headers));
  }

  /** Opens a transport, and sends no CONNECT. */
  RawClient open(Transport transport) throws IOException {
    RawClient client =
        transport == Transport.WEBSOCKET
            ? requestWebSocket("")
            : closeLater(new RawPolling(server().port()));
    client.readHandshake();
    return client;
  }

  RawClient raw(Transport transport) throws IOException {
    RawClient client = open(transport);
    client.connect();
    return client;
  }

  RawPolling polling() throws IOException {
    return (RawPolling) raw(Transport.POLLING);
  }

  /** Polls as python-socketio does, with the time in each query. */
  RawPolling pollingLikePython() throws IOException {
    RawPolling client = closeLater(new RawPolling(server().port()));
    client.habit = "&t=1700000000.25";
    client.readHandshake();
    client.connect();
    return client;
  }

  RawWebSocket webSocket() throws IOException {
    return (RawWebSocket) raw(Transport.WEBSOCKET);
  }

  Future<?> inBackground(ThrowingRunnable work) {
    return background.submit(
        () -> {
          try {
            work.run();
          } catch (Throwable failure) {
            throw new AssertionError("in the background", failure);
          }
        });
  }

  long used(Limit budget) {
    return server().usage().get(budget).used();
  }

  void awaitUsed(Limit budget, long amount) {
    eventually(() -> assertThat(used(budget)).as(budget.name()).isEqualTo(amount));
  }

  /** The reasons of the connections that have closed so far. */
  List<CloseReason> closes() {
    return List.copyOf(closes);
  }

  /** Waits for that many connections to close, and checks that these were the only reasons. */
  void awaitCloses(CloseReason... reasons) {
    eventually(() -> assertThat(closes).hasSizeGreaterThanOrEqualTo(reasons.length));
    assertThat(closes).containsExactlyInAnyOrder(reasons);
  }

  void awaitLog(String words) {
    eventually(() -> assertThat(log.text()).contains(words));
  }

  private <T extends AutoCloseable> T closeLater(T socket) {
    sockets.add(socket);
    return socket;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    log = new CapturedLog();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    try {
      storage.close();
      for (AutoCloseable socket : sockets) {
        socket.close();
      }
    } finally {
      background.shutdownNow();
      try (CapturedLog captured = log) {
        ulda.afterEach(context);
        assertThat(captured.text())
            .doesNotContain(
                "WARN org.eclipse",
                "ERROR org.eclipse",
                "The server failed",
                "Engine.IO failed",
                "Exception in thread");
      }
    }
  }
}
