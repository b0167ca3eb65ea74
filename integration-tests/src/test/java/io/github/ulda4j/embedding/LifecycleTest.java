package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LifecycleTest {
  @RegisterExtension final Host host = new Host();
  private final AtomicInteger closings = new AtomicInteger();

  private StorageAdapter countingStorage() {
    return countingStorage("");
  }

  private StorageAdapter countingStorage(String failingMethod) {
    StorageAdapter storage = new InMemoryStorage();
    return (StorageAdapter)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {StorageAdapter.class},
            (proxy, method, arguments) -> {
              closings.addAndGet(method.getName().equals("close") ? 1 : 0);
              if (method.getName().equals(failingMethod)) {
                throw new IllegalStateException(failingMethod);
              }
              return method.invoke(storage, arguments);
            });
  }

  private static Set<Thread> serverThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("ulda-") && !thread.isDaemon())
        .collect(Collectors.toSet());
  }

  @Test
  void storageThatItWasGivenStaysOpenAndTheHostKeepsRunning() throws Exception {
    UldaServer ulda = UldaServer.builder().storage(countingStorage()).build();
    host.start(ulda.handler());

    ulda.close();

    assertThat(host.get("/socket.io/?EIO=4&transport=polling").statusCode()).isEqualTo(503);
    host.jetty.stop();
    assertThat(closings).hasValue(0);
  }

  @Test
  void storageThatItOpenedIsClosedOnceForEachRunAndItsThreadsEnd() throws Exception {
    Set<Thread> others = serverThreads();
    UldaServer ulda =
        UldaServer.builder()
            .openStorage(this::countingStorage)
            .accessPolicy(access -> true)
            .build();
    host.jetty.setHandler(ulda.handler());

    for (int run = 1; run <= 2; run++) {
      host.jetty.start();
      host.connect(host.client("")).create(OwnedRecord.random());
      assertThat(others.containsAll(serverThreads())).isFalse();
      host.jetty.stop();
      ulda.close();

      assertThat(closings).hasValue(run);
      await().until(() -> others.containsAll(serverThreads()));
    }
  }

  @Test
  void aHostThatFailsToStartLeavesNothingOpen() {
    Set<Thread> others = serverThreads();
    ServletContextHandler context = new ServletContextHandler();
    context.insertHandler(
        UldaServer.builder().openStorage(this::countingStorage).build().handler());
    context.addEventListener(
        new ServletContextListener() {
          @Override
          public void contextInitialized(ServletContextEvent event) {
            throw new IllegalStateException("misconfigured");
          }
        });

    assertThatThrownBy(() -> host.start(context)).hasRootCauseMessage("misconfigured");

    assertThat(closings).hasValue(1);
    await().until(() -> others.containsAll(serverThreads()));
  }

  @Test
  void storageThatCannotBeOpenedFailsTheStartOfTheHost() {
    UldaServer ulda =
        UldaServer.builder()
            .openStorage(
                () -> {
                  throw StorageException.unavailable("no database");
                })
            .build();

    assertThatThrownBy(() -> host.start(ulda.handler())).hasRootCauseMessage("no database");
  }

  @Test
  void storageThatFailsOnceItIsOpenIsClosedAndLeavesNoThread() {
    Set<Thread> others = serverThreads();
    UldaServer ulda =
        UldaServer.builder().openStorage(() -> countingStorage("maxConcurrency")).build();

    assertThatThrownBy(() -> host.start(ulda.handler())).hasRootCauseMessage("maxConcurrency");

    assertThat(closings).hasValue(1);
    await().until(() -> others.containsAll(serverThreads()));
  }

  @Test
  void aServerWhosePortWasTakenCanListenOnAnother() {
    try (UldaServer first = Host.ulda().build().listen("127.0.0.1", 0);
        UldaServer second = Host.ulda().build()) {
      assertThatThrownBy(() -> second.listen("127.0.0.1", first.port()))
          .isInstanceOf(UncheckedIOException.class);

      assertThat(second.listen("127.0.0.1", 0).isReady()).isTrue();
    }
  }

  @Test
  void twoServersInOneContextShareNothing() {
    UldaServer one = Host.ulda().path("/one").build();
    UldaServer two = Host.ulda().path("/two").build();
    ServletContextHandler context = new ServletContextHandler();
    context.insertHandler(one.handler());
    context.insertHandler(two.handler());
    host.start(context);
    UldaClient first = host.connect(host.client("").path("/one/"));
    UldaClient second = host.connect(host.client("").path("/two/").transport(Transport.POLLING));

    long id = first.create(OwnedRecord.random()).id();
    assertThat(second.call(Command.read(id))).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
    assertThat(two.usage().get(Limit.SUBSCRIPTIONS).used()).isZero();

    one.close();
    first.awaitDisconnect();
    OwnedRecord note = second.create(OwnedRecord.random());
    assertThat(second.read(note.id())).containsExactly(note.current());
  }
}
