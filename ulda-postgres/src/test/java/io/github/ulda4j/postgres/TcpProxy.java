package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;

/** A loopback proxy that fails as networks do. Markers can only be seen in traffic without TLS. */
public final class TcpProxy implements AutoCloseable {
  private enum Effect {
    FREEZE,
    SWALLOW_REPLY,
    DELAY_REQUEST
  }

  private record Trap(String marker, Effect effect, CompletableFuture<Void> release) {}

  private final InetSocketAddress target;
  private final ServerSocket listener;
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final AtomicReference<Trap> trap = new AtomicReference<>();
  private volatile boolean refusing;
  private volatile boolean blackHole;

  /** Starts forwarding a free loopback port to {@code target}. */
  public TcpProxy(InetSocketAddress target) {
    this.target = target;
    try {
      listener = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    spawn(this::accept);
  }

  /** Returns the port to connect to. */
  public int port() {
    return listener.getLocalPort();
  }

  /** Closes every open connection. New ones work. */
  public void cut() {
    links.forEach(Link::close);
  }

  /** Closes every open connection, and each new one until {@link #heal}. */
  public void refuse() {
    refusing = true;
    cut();
  }

  /** Stops forwarding on every open connection for good, and closes none. New ones work. */
  public void freeze() {
    links.forEach(link -> link.frozen = true);
  }

  /** Freezes every open connection, and each new one until {@link #heal}. */
  public void blackHole() {
    blackHole = true;
    freeze();
  }

  /** Lets new connections work again. */
  public void heal() {
    refusing = false;
    blackHole = false;
  }

  /** Freezes the connection that next sends {@code marker}, and reads no more from it. */
  public void freezeAt(byte[] marker) {
    trap.set(new Trap(new String(marker, ISO_8859_1), Effect.FREEZE, null));
  }

  /** Forwards the next request that contains {@code marker}, and hangs up instead of replying. */
  public void swallowReplyTo(byte[] marker) {
    trap.set(new Trap(new String(marker, ISO_8859_1), Effect.SWALLOW_REPLY, null));
  }

  /**
   * Hangs up on the sender of the next small request that contains {@code marker}, and keeps it.
   *
   * @return the action that lets the request reach the server after all
   */
  public Runnable delayRequestWith(byte[] marker) {
    CompletableFuture<Void> release = new CompletableFuture<>();
    trap.set(new Trap(new String(marker, ISO_8859_1), Effect.DELAY_REQUEST, release));
    return () -> release.complete(null);
  }

  @Override
  public void close() {
    closeQuietly(listener);
    refuse();
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        new Link(listener.accept()).open();
      } catch (IOException closed) {
        return;
      }
    }
  }

  private static void spawn(Runnable task) {
    Thread thread = new Thread(task, "tcp-proxy");
    thread.setDaemon(true);
    thread.start();
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException ignored) {
      // It is as closed as it will get.
    }
  }

  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile boolean frozen;
    private volatile boolean swallowing;

    Link(Socket client) {
      this.client = client;
    }

    void open() {
      links.add(this);
      try {
        if (blackHole) {
          frozen = true;
        } else if (refusing) {
          close();
        } else {
          server.connect(target);
          client.setTcpNoDelay(true);
          server.setTcpNoDelay(true);
          spawn(() -> forward(client, server));
          spawn(() -> forward(server, client));
        }
      } catch (IOException e) {
        close();
      }
    }

    void close() {
      links.remove(this);
      closeQuietly(client);
      closeQuietly(server);
      closed.complete(null);
    }

    private void forward(Socket from, Socket to) {
      byte[] buffer = new byte[1 << 16];
      try {
        int length;
        while ((length = from.getInputStream().read(buffer)) >= 0 && !frozen) {
          if (from == server && swallowing) {
            break;
          }
          boolean delayed = from == client && spring(buffer, length);
          to.getOutputStream().write(buffer, 0, length);
          if (delayed) {
            return;
          }
        }
      } catch (IOException ignored) {
        // One side has hung up, so the other follows.
      }
      if (!frozen) {
        close();
      }
    }

    /** Returns whether the request was delayed. The link then lasts until the server replies. */
    private boolean spring(byte[] request, int length) {
      Trap set = trap.get();
      if (set == null
          || !new String(request, 0, length, ISO_8859_1).contains(set.marker())
          || !trap.compareAndSet(set, null)) {
        return false;
      }
      frozen = set.effect() == Effect.FREEZE;
      swallowing = true;
      if (set.effect() == Effect.DELAY_REQUEST) {
        closeQuietly(client);
        CompletableFuture.anyOf(set.release(), closed).join();
      }
      return set.effect() == Effect.DELAY_REQUEST;
    }
  }
}
