package io.github.ulda4j.jetty.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.session.Assembly;
import io.github.ulda4j.internal.session.Outbox;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import java.util.stream.LongStream;

/**
 * Looks at every connection a few times a second, so that no frame has to set or cancel a timer.
 */
public final class Watchdog {
  private static final long MIN_PERIOD = MILLISECONDS.toNanos(5);
  private static final long MAX_PERIOD = MILLISECONDS.toNanos(500);

  /** How long a closing connection may make no progress with its last replies and its goodbye. */
  private static final long LINGER = SECONDS.toNanos(3);

  /**
   * The JavaScript client posts a header alone, and then all its attachments. A proxy may keep
   * those until they are whole, and 8 MiB in Base64 need this many default deadlines at 20 kB/s.
   */
  private static final int DEADLINES_PER_REQUEST = 10;

  private final Services services;
  private final long connect;
  private final long assembly;
  private final long stall;
  private final long period;

  public Watchdog(Services services) {
    Settings settings = services.settings();
    this.services = services;
    this.connect = settings.nanos(Timeout.CONNECT);
    this.assembly = settings.nanos(Timeout.ASSEMBLY);
    this.stall = settings.nanos(Timeout.OUTPUT_STALL);
    long shortest =
        LongStream.of(connect, assembly, stall, settings.nanos(Timeout.PING_TIMEOUT))
            .min()
            .orElseThrow();
    this.period = Math.max(MIN_PERIOD, Math.min(MAX_PERIOD, shortest / 8));
  }

  /** Runs until the environment's timer stops. */
  public void start() {
    services.environment().schedule(period, this::sweep);
  }

  private void sweep() {
    try {
      long now = services.environment().nanoTime();
      services.router().sessions().forEach(session -> inspect((Connection) session.peer(), now));
    } catch (Throwable failure) {
      services.log().failure("The server", failure);
    }
    start();
  }

  private void inspect(Connection connection, long now) {
    Session session = connection.session();
    Outbox outbox = session.outbox();
    Assembly packet = session.assembly();
    long packetDeadline = packet.awaitsRequest() ? assembly * DEADLINES_PER_REQUEST : assembly;
    if (connection.takeSignOfLife()) {
      connection.countPingAsAnswered();
    }
    session.login().inspect(now);
    boolean lingers = session.isClosing() && !outbox.isHolding();
    if (connection.unconnectedSince(now - connect)) {
      session.close(CloseReason.CONNECT_TIMEOUT);
    } else if (packet.laggingSince(now - packetDeadline)) {
      session.close(CloseReason.ASSEMBLY_TIMEOUT);
    } else if (lingers ? now - outbox.progressedAt() > LINGER : outbox.laggingSince(now - stall)) {
      session.close(CloseReason.OUTPUT_STALLED);
    } else {
      connection.transport().abandonUpgradeOlderThan(now - assembly);
    }
  }
}
