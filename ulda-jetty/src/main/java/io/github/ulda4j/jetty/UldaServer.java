package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.Usage;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.internal.Configuration;
import io.github.ulda4j.jetty.internal.OwnServer;
import io.github.ulda4j.jetty.internal.UldaHandler;
import java.io.UncheckedIOException;
import java.security.Principal;
import java.util.Map;
import java.util.function.Predicate;
import org.eclipse.jetty.server.Handler;
import org.jspecify.annotations.Nullable;

/**
 * A server for the {@code ulda:*} protocol. Mount its {@linkplain #handler() handler} in a Jetty
 * application, where it starts and stops with the host:
 *
 * <pre>{@code
 * UldaServer ulda = UldaServer.builder().storage(storage).build();
 * context.insertHandler(ulda.handler());
 * }</pre>
 *
 * <p>Or let it {@linkplain #listen listen} on a port of its own. All methods are thread-safe.
 */
public final class UldaServer implements AutoCloseable {
  private final UldaHandler handler;
  private volatile @Nullable OwnServer own;

  UldaServer(Configuration configuration) {
    handler = new UldaHandler(configuration);
  }

  /** Returns a builder, which needs storage and has a safe default for everything else. */
  public static UldaServerBuilder builder() {
    return new UldaServerBuilder();
  }

  /**
   * Returns the handler. It answers its Socket.IO path and passes every other request on. Wherever
   * it is mounted, a handshake must pass the host's constraints and filters for that path.
   */
  public Handler.Singleton handler() {
    return handler;
  }

  /**
   * Starts on a Jetty server of its own, which also answers {@code /health} and {@code /ready}. The
   * port opens only once the server is ready.
   *
   * @param host the address to bind, such as {@code 127.0.0.1}
   * @param port the port, or 0 for any free one
   * @return this server
   * @throws UncheckedIOException if the address cannot be bound
   * @throws IllegalStateException if the handler is in use already, or the server is closed before
   *     it listens
   */
  public synchronized UldaServer listen(String host, int port) {
    if (own != null || handler.getServer() != null) {
      throw new IllegalStateException("this server is already mounted or listening");
    }
    handler.requireNotClosed();
    own = OwnServer.start(handler, requireNonNull(host, "host"), port);
    if (handler.isClosed()) {
      // That close came too early to find the port.
      close();
      handler.requireNotClosed();
    }
    return this;
  }

  /**
   * Returns the port that {@link #listen} opened.
   *
   * @throws IllegalStateException if it has not been called
   */
  public int port() {
    OwnServer listening = own;
    if (listening == null) {
      throw new IllegalStateException("this server has no port of its own; call listen first");
    }
    return listening.port();
  }

  /**
   * Returns whether the server accepts work and its storage answers. It waits 1.5 seconds at most.
   */
  public boolean isReady() {
    return handler.readiness().join();
  }

  /**
   * Returns the means to count, list, assign, erase, export and import records. Its methods throw
   * {@link IllegalStateException} while the server is not running.
   */
  public Administration administration() {
    return handler.administration();
  }

  /** Returns how much of each shared budget is in use. */
  public Map<Limit, Usage> usage() {
    return handler.usage();
  }

  /**
   * Drops every connection to this server whose principal matches, as after a ban. {@link
   * Administration#disconnect} reaches every server. Writes that were accepted still finish.
   * Clients reconnect by themselves, so the {@link ConnectionPolicy} should already refuse them. A
   * client that has begun its handshake is dropped when it gets such a principal, so the predicate
   * may be called later, on another thread.
   *
   * @return how many connections were dropped at once
   */
  public int disconnect(Predicate<? super Principal> principal) {
    return handler.disconnect(requireNonNull(principal, "principal"));
  }

  /**
   * Checks the logins of this server's connections whose principals match now, and not within ten
   * seconds: their HTTP sessions, their {@linkplain Admission#acceptWhile checks} and their owners.
   * From this call on, nothing is accepted or sent on an earlier answer. Unlike {@link
   * #disconnect}, it leaves the connections that still pass alone.
   */
  public void checkLogins(Predicate<? super Principal> principal) {
    handler.checkLogins(requireNonNull(principal, "principal"));
  }

  /**
   * Stops gracefully. New commands get {@code not_ready}, accepted ones finish and are answered,
   * and then the connections and whatever the server opened are closed. After {@link
   * Timeout#SHUTDOWN} it goes on as {@link #closeNow} does. A mounted server does the same when its
   * host stops.
   *
   * <p>When this returns, no storage call is running. A server that has yet to finish starting
   * never serves. Do not call it from a storage adapter or an observer, whose call it would wait
   * for.
   */
  @Override
  public void close() {
    stop(false);
  }

  /**
   * Stops without waiting for accepted work, and cuts short a {@link #close} in progress. Storage
   * calls are interrupted, and only their end is awaited. Unanswered writes may or may not be
   * applied, but only whole, and none after this has returned.
   */
  public void closeNow() {
    stop(true);
  }

  private void stop(boolean now) {
    handler.close(now);
    OwnServer listening = own;
    if (listening != null) {
      listening.stop();
    }
  }
}
