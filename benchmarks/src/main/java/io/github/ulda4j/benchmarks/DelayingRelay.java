package io.github.ulda4j.benchmarks;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/**
 * Makes a port of loopback seem far away. Replies get the whole round trip's delay, which saves
 * waking a thread for each request. Node's timers are too coarse for this.
 */
public final class DelayingRelay {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private DelayingRelay() {}

  /** Takes its own port, the port to relay to, and the microseconds of a round trip. */
  public static void main(String[] args) throws IOException {
    long micros = Long.parseLong(args[2]);
    ExecutorService threads = Executors.newCachedThreadPool();
    try (ServerSocket listener = new ServerSocket(Integer.parseInt(args[0]), 128, LOOPBACK)) {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(LOOPBACK, Integer.parseInt(args[1]));
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        threads.execute(untilClosed(() -> passOn(client, server)));
        threads.execute(untilClosed(() -> passOnLate(server, client, micros)));
      }
    }
  }

  private static void passOn(Socket from, Socket to) throws IOException {
    try (to) {
      from.getInputStream().transferTo(to.getOutputStream());
    }
  }

  /** Reading goes on during the delay, so the bandwidth stays as it is. */
  private static void passOnLate(Socket from, Socket to, long micros) throws IOException {
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    Consumer<SocketWork> later =
        work -> {
          var unused = timer.schedule(untilClosed(work), micros, MICROSECONDS);
        };
    try {
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[1 << 16];
      for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
        byte[] bytes = Arrays.copyOf(buffer, length);
        later.accept(() -> to.getOutputStream().write(bytes));
      }
    } finally {
      later.accept(to::close);
      timer.shutdown();
    }
  }

  private static Runnable untilClosed(SocketWork work) {
    return () -> {
      try {
        work.run();
      } catch (IOException closed) {
        // One side has left, and the other learns that when its socket is closed.
      }
    };
  }

  private interface SocketWork {
    void run() throws IOException;
  }
}
