package io.github.ulda4j.examples.notes.browser;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback link to the server that can be slow, or fall silent without closing. */
final class Relay implements AutoCloseable {
  private final InetAddress loopback = InetAddress.getByName("127.0.0.1");
  private final ServerSocket listener = new ServerSocket(0, 50, loopback);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile int oneWayMillis;
  private volatile CompletableFuture<Void> resumed = CompletableFuture.completedFuture(null);

  Relay(int serverPort) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket browser = listener.accept();
            Socket server = new Socket(loopback, serverPort);
            sockets.addAll(List.of(browser, server));
            threads.submit(() -> forward(browser, server));
            threads.submit(() -> forward(server, browser));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  void setRoundTrip(int millis) {
    oneWayMillis = millis / 2;
  }

  void fallSilent() {
    resumed = new CompletableFuture<>();
  }

  /** Breaks the open connections, and leaves new ones unanswered until {@link #resume}. */
  void cut() throws IOException {
    fallSilent();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  void resume() {
    resumed.complete(null);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    threads.shutdownNow();
  }

  /** Each piece is written by a second thread when it is due, so that delays do not add up. */
  private Void forward(Socket from, Socket to) throws IOException {
    ExecutorService writer = Executors.newSingleThreadExecutor();
    try {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[1 << 16];
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        byte[] piece = Arrays.copyOf(buffer, length);
        CompletableFuture<Void> due =
            resumed.runAfterBoth(
                new CompletableFuture<Void>().completeOnTimeout(null, oneWayMillis, MILLISECONDS),
                () -> {});
        writer.submit(
            () -> {
              due.join();
              to.getOutputStream().write(piece);
              return null;
            });
      }
      return null;
    } finally {
      writer.submit(
          () -> {
            to.close();
            return null;
          });
      writer.shutdown();
    }
  }
}
