package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A close that meets storage which is opening, or in a call that no interrupt ends. */
class ClosingTest {
  @RegisterExtension final Host host = new Host();
  private final List<String> events = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> release = new CompletableFuture<>();

  @AfterEach
  void releaseStorage() {
    release.complete(null);
  }

  private void block() {
    events.add("blocked");
    release.join();
  }

  private StorageAdapter storage() {
    StorageAdapter records = new InMemoryStorage();
    return (StorageAdapter)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {StorageAdapter.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("create")) {
                block();
                events.add("committed");
              } else if (method.getName().equals("close")) {
                events.add("storage closed");
              }
              return method.invoke(records, arguments);
            });
  }

  private UldaServer slowToOpen() {
    return UldaServer.builder()
        .openStorage(
            () -> {
              block();
              return storage();
            })
        .build();
  }

  private Thread closeInBackground(UldaServer ulda) {
    await().until(() -> events.contains("blocked"));
    Thread closing =
        new Thread(
            () -> {
              ulda.close();
              events.add("returned");
            });
    closing.start();
    return closing;
  }

  @Test
  void aServerThatIsClosedNowWhileItsStorageOpensNeverListens() {
    UldaServer ulda = slowToOpen();
    CompletableFuture<UldaServer> listening = Host.inBackground(() -> ulda.listen("127.0.0.1", 0));
    await().until(() -> events.contains("blocked"));

    ulda.closeNow();
    release.complete(null);

    assertThatThrownBy(listening::join).rootCause().hasMessageContaining("was closed");
    assertThat(events).containsExactly("blocked", "storage closed");
    assertThat(ulda.isReady()).isFalse();
  }

  @Test
  void closeWaitsForStorageThatIsOpeningAndTheHostStartsWithoutTheServer() throws Exception {
    UldaServer ulda = slowToOpen();
    CompletableFuture<Host> started =
        Host.inBackground(
            () -> {
              host.start(ulda.handler());
              return host;
            });
    Thread closing = closeInBackground(ulda);
    await().until(() -> closing.getState() == Thread.State.WAITING || !closing.isAlive());

    release.complete(null);
    closing.join();

    assertThat(events).containsExactly("blocked", "storage closed", "returned");
    assertThat(started.join().get("/socket.io/?EIO=4&transport=polling").statusCode())
        .isEqualTo(503);
    host.jetty.stop();
    host.jetty.start();
    assertThat(ulda.isReady()).isTrue();
  }

  @Test
  void aCloseJustBeforeTheFirstStartIsNotLost() {
    UldaServer alone = Host.ulda().build();
    UldaServer mounted = Host.ulda().build();

    alone.close();
    mounted.close();

    assertThatThrownBy(() -> alone.listen("127.0.0.1", 0)).hasMessageContaining("was closed");
    host.start(mounted.handler());
    assertThat(mounted.isReady()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWriteThatOutlastsTheTimeoutEndsBeforeStorageClosesAndCloseReturns(boolean owned)
      throws Exception {
    UldaServerBuilder builder =
        UldaServer.builder().timeout(Timeout.SHUTDOWN, Duration.ofMillis(1));
    UldaServer ulda =
        (owned ? builder.openStorage(this::storage) : builder.storage(storage())).build();
    host.start(ulda.handler());
    var unused =
        host.connect(host.client("")).send(Command.create(List.of(OwnedRecord.random().current())));
    Thread closing = closeInBackground(ulda);

    // Nothing signals that a close goes on waiting, so it is given time to return too early.
    closing.join(SECONDS.toMillis(3));
    release.complete(null);
    closing.join();

    assertThat(events)
        .isEqualTo(
            owned
                ? List.of("blocked", "committed", "storage closed", "returned")
                : List.of("blocked", "committed", "returned"));
  }
}
