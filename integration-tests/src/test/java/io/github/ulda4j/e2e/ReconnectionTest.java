package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Transport;
import io.socket.client.IO;
import io.socket.client.Socket;
import java.io.IOException;
import java.net.URI;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The stock Java client, with no handler of its own, gets in once a failure has passed. */
class ReconnectionTest {
  @RegisterExtension final Rig rig = new Rig();
  private final AtomicBoolean failing = new AtomicBoolean(true);
  private final CompletableFuture<Object> connected = new CompletableFuture<>();
  private final CountDownLatch release = new CountDownLatch(1);
  private Socket socket;

  @AfterEach
  void leave() {
    release.countDown();
    socket.close();
  }

  @OnBothTransports
  void afterAPolicyThatThrew(Transport transport) throws Exception {
    rig.with(
        builder ->
            builder.connectionPolicy(
                handshake -> {
                  if (failing.getAndSet(false)) {
                    throw new IOException();
                  }
                  return Admission.accept();
                }));

    connect(transport);

    assertConnectsAfter(CloseReason.REFUSED);
  }

  @OnBothTransports
  void afterAPolicyThatAskedItToRetry(Transport transport) throws Exception {
    rig.with(
        builder ->
            builder.connectionPolicy(
                handshake ->
                    failing.getAndSet(false) ? Admission.retryLater() : Admission.accept()));

    connect(transport);

    assertConnectsAfter(CloseReason.REFUSED);
  }

  @OnBothTransports
  void afterAPolicyThatTookTooLong(Transport transport) throws Exception {
    rig.with(Timeout.CONNECT, 1500);
    rig.with(builder -> builder.connectionPolicy(handshake -> blockOnce()));

    connect(transport);

    assertConnectsAfter(CloseReason.CONNECT_TIMEOUT);
  }

  @OnBothTransports
  void afterAnExecutorThatWasFull(Transport transport) throws Exception {
    rig.with(
        builder ->
            builder
                .connectionPolicy(handshake -> Admission.accept())
                .pluginExecutor(
                    task -> {
                      if (failing.getAndSet(false)) {
                        throw new RejectedExecutionException();
                      }
                      rig.inBackground(task::run);
                    }));

    connect(transport);

    assertConnectsAfter(CloseReason.REFUSED);
  }

  @OnBothTransports
  void afterAFunctionOfOwnersThatThrew(Transport transport) throws Exception {
    Ownership ownership =
        Ownership.by(
            principal -> {
              if (failing.getAndSet(false)) {
                throw new IllegalStateException();
              }
              return "acme";
            });
    rig.with(
        builder ->
            builder
                .connectionPolicy(handshake -> Admission.accept(() -> "ann"))
                .ownership(ownership));

    connect(transport);

    assertConnectsAfter(CloseReason.REFUSED);
  }

  @OnBothTransports
  void afterAServerThatStoppedWhileItAskedItsPolicy(Transport transport) throws Exception {
    rig.with(builder -> builder.connectionPolicy(handshake -> blockOnce()));
    int port = rig.server().port();
    connect(transport);
    eventually(() -> assertThat(failing).isFalse());

    var stopped = rig.inBackground(rig.server()::close);
    rig.awaitCloses(CloseReason.SHUTDOWN);
    release.countDown();
    outcome(stopped);

    try (UldaServer restarted = UldaServer.builder().storage(rig.records).build()) {
      restarted.listen("127.0.0.1", port);
      assertConnectsAfter(CloseReason.SHUTDOWN);
      socket.close();
    }
  }

  private Admission blockOnce() throws InterruptedException {
    if (failing.getAndSet(false)) {
      release.await();
    }
    return Admission.accept();
  }

  private void connect(Transport transport) {
    IO.Options options =
        IO.Options.builder()
            .setForceNew(true)
            .setTransports(new String[] {transport.name().toLowerCase(Locale.ROOT)})
            .setReconnectionDelay(50)
            .setReconnectionDelayMax(200)
            .build();
    socket = IO.socket(URI.create("http://127.0.0.1:" + rig.server().port()), options);
    socket.on(Socket.EVENT_CONNECT, connected::complete);
    socket.connect();
  }

  private void assertConnectsAfter(CloseReason reason) throws Exception {
    outcome(connected);
    eventually(() -> assertThat(rig.closes()).contains(reason));
  }
}
