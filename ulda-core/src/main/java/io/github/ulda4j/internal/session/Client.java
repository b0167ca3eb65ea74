package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The party among whom shared budgets are divided: a principal, else an address, else a single
 * connection. All its sessions have the same instance. The pipeline's lock guards it.
 */
public final class Client {
  /**
   * A principal that has been quiet may send at once as many commands as its rate allows in this
   * time.
   */
  private static final long BURST_NANOS = SECONDS.toNanos(1);

  /** One subscriber has a whole /64 of IPv6. */
  private static final int NETWORK_BYTES = 8;

  /** The key by which {@link Clients} finds this client, or null if it is a single connection. */
  final @Nullable Object key;

  final Holdings holdings = new Holdings();

  /** Its open sessions, oldest first. */
  final Deque<Session> sessions = new ArrayDeque<>(1);

  /**
   * The sessions that wait to be within {@link Limit#PRINCIPAL_CONNECTIONS}, each with its next
   * step.
   */
  final Map<Session, Runnable> waiting = new LinkedHashMap<>();

  private final long nanosPerCommand;

  /** The time by which the client would have sent its commands so far, had it kept to its rate. */
  private long paidUntil;

  Client(@Nullable Object key, long nanosPerCommand, long now) {
    this.key = key;
    this.nanosPerCommand = nanosPerCommand;
    this.paidUntil = now;
  }

  /** Returns a value that is equal for all addresses which count as one client. */
  public static Object keyOf(InetAddress address) {
    byte[] bytes = address.getAddress();
    return ByteBuffer.wrap(bytes, 0, Math.min(bytes.length, NETWORK_BYTES));
  }

  /** Counts a command, and returns how long its connection must wait, if that is positive. */
  long countCommand(long now) {
    paidUntil = now + Math.max(0, paidUntil - now) + nanosPerCommand;
    return paidUntil - now - BURST_NANOS;
  }

  /**
   * Whether the client may be forgotten. Until then, it would escape its share or its rate by
   * coming back as a new one.
   */
  boolean isSettled(long now) {
    return holdings.of(Limit.PENDING_COMMANDS) == 0 && paidUntil - now <= 0;
  }

  int connections() {
    return sessions.size();
  }
}
