package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.awaitility.core.ConditionFactory;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.server.handler.ContextHandlerCollection;
import org.eclipse.jetty.server.handler.GracefulHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What holds in every kind of Jetty context. */
abstract class MountingContract {
  @RegisterExtension final Host host = new Host();

  /** Returns a context that answers "hello" at /hello, and has an {@link Echo} at /echo. */
  abstract ContextHandler application(String contextPath);

  private ContextHandler mount(UldaServer ulda, String contextPath) {
    ContextHandler context = application(contextPath);
    context.insertHandler(ulda.handler());
    return context;
  }

  @ParameterizedTest
  @CsvSource({
    "'', /socket.io/, /socket.io/, UPGRADE",
    "/app, /socket.io/, /app/socket.io/, WEBSOCKET",
    "/a/b, ' sync/v1 ', /a/b/sync/v1/, POLLING",
    "/app, /sync/, /app/sync, UPGRADE"
  })
  void itServesBesideTheRoutesAndWebSocketsOfTheHost(
      String contextPath, String path, String clientPath, Transport transport) throws Exception {
    host.start(mount(Host.ulda().path(path).build(), contextPath.isEmpty() ? "/" : contextPath));
    ClientBuilder clients = host.client("").path(clientPath).transport(transport);
    UldaClient author = host.connect(clients);
    UldaClient watcher = host.connect(clients);

    OwnedRecord note = author.create(OwnedRecord.random());
    watcher.read(note.id());
    if (transport == Transport.UPGRADE) {
      author.awaitUpgrade();
    }
    author.update(note.advance(new byte[300_000]));

    assertThat(watcher.awaitChange()).isEqualTo(Notification.of(note.current()));
    assertThat(host.get(contextPath + "/hello").body()).isEqualTo("hello");
    assertThat(Echo.ask(host.uri(contextPath + "/echo"), "ping")).isEqualTo("ping");
  }

  @Test
  void itAddsNoRouteUnasked() throws Exception {
    host.start(
        new ContextHandlerCollection(
            mount(Host.ulda().path("/sync").build(), "/app"),
            mount(Host.ulda().healthRoutes().build(), "/asked")));

    for (String path : List.of("health", "ready", "metrics", "socket.io/", "sync/more", "syncs")) {
      assertThat(host.get("/app/" + path).statusCode()).as(path).isEqualTo(404);
    }
    assertThat(host.get("/sync/?EIO=4&transport=polling").statusCode()).isEqualTo(404);
    assertThat(host.get("/asked/health").statusCode()).isEqualTo(200);
    assertThat(host.get("/asked/ready").statusCode()).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({"WEBSOCKET, 0", "POLLING, 0", "WEBSOCKET, 30000", "POLLING, 30000"})
  void acceptedWritesAreAnsweredWhenTheHostStops(Transport transport, long stopTimeout)
      throws Exception {
    host.jetty.setStopTimeout(stopTimeout);
    answersAcceptedWrites(transport, context -> host.jetty);
  }

  @ParameterizedTest
  @CsvSource({"WEBSOCKET", "POLLING"})
  void acceptedWritesAreAnsweredWhenOnlyTheContextStops(Transport transport) throws Exception {
    answersAcceptedWrites(transport, context -> context);

    assertThat(Echo.ask(host.uri("/other/echo"), "ping")).isEqualTo("ping");
  }

  /** The two writes end apart, so a polling client would have to come back for the second. */
  private void answersAcceptedWrites(Transport transport, Function<Handler, LifeCycle> stopped)
      throws Exception {
    FaultyStorage storage = FaultyStorage.wrap(new InMemoryStorage());
    UldaServer ulda =
        UldaServer.builder()
            .storage(storage)
            .timeout(Timeout.SHUTDOWN, Duration.ofMinutes(1))
            .build();
    ContextHandler context = mount(ulda, "/app");
    GetCounter gets = new GetCounter();
    gets.setHandler(new ContextHandlerCollection(context, application("/other")));
    host.start(new GracefulHandler(gets));
    UldaClient client = host.connect(host.client("/app").transport(transport));
    OwnedRecord note = client.create(OwnedRecord.random());
    CompletableFuture<Reply> update;
    CompletableFuture<Reply> create;
    CompletableFuture<LifeCycle> stop;

    try (Fault creating = storage.before(Call.CREATE).hold()) {
      try (Fault updating = storage.before(Call.APPLY).hold()) {
        update = client.send(Command.update(List.of(note.advance())));
        create = client.send(Command.create(List.of(OwnedRecord.random().current())));
        updating.awaitHits(1);
        creating.awaitHits(1);
        // Three polls have brought the handshake, the admission and the ID; the fourth is open.
        soon().until(() -> transport == Transport.WEBSOCKET || gets.count.get() >= 4);
        stop = Host.stopInBackground(stopped.apply(context));
        soon().until(() -> !ulda.isReady());
      }
      soon().until(() -> ulda.usage().get(Limit.PENDING_COMMANDS).used() == 1);
      assertThat(stop).isNotDone();
    }

    assertThat(update.get(30, SECONDS)).isEqualTo(Reply.OK);
    assertThat(create.get(30, SECONDS).ids()).hasSize(1);
    client.awaitDisconnect();
    assertThat(stop.get(30, SECONDS).isStopped()).isTrue();
  }

  @Test
  void itStartsAgainWithTheHost() throws Exception {
    UldaServer ulda = Host.ulda().build();
    ContextHandler context = mount(ulda, "/app");
    assertThat(ulda.isReady()).isFalse();
    host.start(context);
    OwnedRecord note = host.connect(host.client("/app")).create(OwnedRecord.random());

    for (LifeCycle part : List.<LifeCycle>of(context, host.jetty)) {
      part.stop();
      assertThat(ulda.isReady()).isFalse();
      part.start();

      UldaClient client = host.connect(host.client("/app").transport(Transport.UPGRADE));
      client.update(note.advance());
      client.awaitUpgrade();
      assertThat(client.read(note.id())).containsExactly(note.current());
    }
  }

  private static final class GetCounter extends Handler.Wrapper {
    final AtomicInteger count = new AtomicInteger();

    @Override
    public boolean handle(Request request, Response response, Callback callback) throws Exception {
      boolean get = request.getMethod().equals("GET");
      boolean handled = super.handle(request, response, callback);
      count.addAndGet(get ? 1 : 0);
      return handled;
    }
  }

  private static ConditionFactory soon() {
    return await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
  }
}
